//! Checks that `docs/rules.md` shows the real API, and the example that `manual_example.rs` runs.

const PAGE: &str = include_str!("../../../../docs/rules.md");
const SOURCE: &str = concat!(
    include_str!("../../../../sim/src/rules/mod.rs"),
    include_str!("../../../../sim/src/rules/game.rs"),
    include_str!("../../../../sim/src/rules/queries.rs"),
    include_str!("../../../../sim/src/rules/types.rs"),
    include_str!("../../../../sim/src/scoreboard.rs"),
    include_str!("../../../../sim/src/audience.rs"),
    include_str!("../../../../sim/src/map/marker.rs"),
);

/// The public members of the first item in `text` that starts with `header`, sorted, without comments or bodies.
fn members(text: &str, header: &str) -> Vec<String> {
    let (_, item) = text.split_once(&format!("\n{header}")).unwrap_or_else(|| panic!("no `{header}`"));
    let (body, _) = item.split_once("\n}").unwrap();
    let mut members = Vec::new();
    for line in body.lines().filter_map(|line| line.strip_prefix("    ")) {
        let is_member = if header.starts_with("impl") {
            line.starts_with("pub fn ")
        } else {
            line.starts_with(char::is_alphabetic)
        };
        if is_member {
            let declaration = line.split(['{', '/']).next().unwrap().trim_end_matches([' ', ';']);
            members.push(declaration.replace(", mut ", ", "));
        }
    }
    assert!(!members.is_empty(), "`{header}` has no members");
    members.sort();
    members
}

#[test]
fn page_shows_the_real_signatures_and_fields() {
    for header in [
        "pub trait Rules: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {",
        "impl<'a> Game<'a> {",
        "impl Game<'_> {",
        "impl Scoreboard {",
        "impl Projectile {",
        "impl Property {",
        "pub struct Life {",
        "pub struct Marker {",
        "pub struct PlayerState {",
        "pub struct Projectile {",
        "pub struct Standing {",
        "pub struct Strike {",
        "pub struct Traced {",
        "pub struct Wound {",
        "pub enum Audience {",
        "pub enum FieldAudience {",
        "pub enum Struck {",
        "pub enum Winner {",
    ] {
        assert_eq!(members(PAGE, header), members(SOURCE, header), "{header}");
    }
}

#[test]
fn page_shows_the_real_methods_that_move_players() {
    let (_, section) = PAGE.split_once("### Moving players").unwrap();
    let source = include_str!("../../../../sim/src/rules/movement.rs");
    assert_eq!(members(section, "impl Game<'_> {"), members(source, "impl Game<'_> {"));
}

#[test]
fn weapons_page_shows_the_real_methods_and_types() {
    let page = include_str!("../../../../docs/weapons.md");
    let source = concat!(
        include_str!("../../../../sim/src/rules/inventory.rs"),
        include_str!("../../../../sim/src/weapon/inventory.rs"),
    );
    // The source wraps long signatures.
    let unwrapped = source.replace("(\n        ", "(").replace(",\n    )", ")").replace(",\n        ", ", ");
    for header in ["impl Game<'_> {", "pub struct CarriedWeapon {", "pub enum InventoryError {"] {
        assert_eq!(members(page, header), members(&unwrapped, header), "{header}");
    }
}

#[test]
fn doors_page_shows_the_real_signatures_and_fields() {
    let page = include_str!("../../../../docs/doors.md");
    let source = concat!(
        include_str!("../../../../sim/src/rules/movers.rs"),
        include_str!("../../../../sim/src/map/view.rs")
    );
    for header in ["impl<'a> Game<'a> {", "pub struct MoverState {"] {
        assert_eq!(members(page, header), members(source, header), "{header}");
    }
}

#[test]
fn page_shows_the_example_that_the_tests_run() {
    assert!(PAGE.contains(include_str!("manual_example.rs")));
}

#[test]
fn page_on_matches_shows_the_real_signatures() {
    let page = include_str!("../../../../docs/matches.md");
    let match_flow = include_str!("../../../../sim/src/rules/match_flow.rs");
    let clients = include_str!("../../../../sim/src/rules/clients.rs");
    let chat = include_str!("../../../../sim/src/chat.rs");
    for (source, header) in
        [(match_flow, "impl<'a> Game<'a> {"), (clients, "impl Game<'_> {"), (chat, "pub struct Chat<'a> {")]
    {
        assert_eq!(members(page, header), members(source, header), "{header}");
    }
}

#[test]
fn page_on_entities_shows_the_real_signatures_and_fields() {
    let page = include_str!("../../../../docs/entities.md");
    let (entities, queries) = page.split_once("## Sweeps and explosions").unwrap();
    let types = include_str!("../../../../sim/src/entity/types.rs");
    let volume_queries = include_str!("../../../../sim/src/rules/volume_queries.rs");
    let game = "impl Game<'_> {";
    assert_eq!(members(entities, game), members(include_str!("../../../../sim/src/rules/entities.rs"), game));
    for header in [game, "pub struct Swept {", "pub struct ExplosionHit {"] {
        assert_eq!(members(queries, header), members(volume_queries, header), "{header}");
    }
    for name in ["EntitySpec", "Entity", "EntityPhysics", "Bounce", "EntityHitbox", "EntityWound"] {
        let header = format!("pub struct {name} {{");
        let mut public = members(types, &header);
        public.retain(|member| member.starts_with("pub "));
        assert_eq!(members(page, &header), public, "{header}");
    }
}
