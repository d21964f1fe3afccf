//! Tests of layering, inheritance, units, names and error messages in mods.

use tap::Tap;
use tickshot_sim::ammo::Drag;
use tickshot_sim::movement::Movement;
use tickshot_sim::weapon::FireMode;

use super::*;

/// Loads a folder that holds these files. An error's path is relative to that folder.
fn load(files: &[(&str, &str)]) -> Result<Mods, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    Mods::load(Some(folder.path())).map_err(|mut error| {
        error.file = error.file.strip_prefix(folder.path()).unwrap_or(&error.file).to_owned();
        error.to_string()
    })
}

fn load_one(text: &str) -> Mods {
    load(&[("a.toml", text)]).unwrap()
}

fn ammo(mods: &Mods, name: &str) -> Ammo {
    mods.ammo[usize::from(mods.find_ammo("", name).unwrap().0)].clone()
}

fn weapon(mods: &Mods, name: &str) -> Weapon {
    mods.weapons[usize::from(mods.find_weapon("", name).unwrap().0)].clone()
}

fn material_of<'a>(mods: &'a Mods, surface: &str) -> Option<&'a str> {
    mods.material_of_surface(surface).map(|id| &*mods.materials[usize::from(id.0)].name)
}

#[test]
fn every_built_in_cartridge_has_a_weapon_and_every_fire_mode_is_among_them() {
    let mods = Mods::load(None).unwrap();
    for name in ["9×19", "5.56×45", "7.62×39", "7.62×51", ".338 Lapua", ".50 BMG", "Buckshot"] {
        let id = mods.find_ammo("", name).unwrap();
        assert!(mods.weapons.iter().any(|weapon| weapon.ammo == id), "{name}");
    }
    for mode in [FireMode::Single, FireMode::Burst(3), FireMode::Automatic] {
        assert!(mods.weapons.iter().any(|weapon| weapon.mode == mode));
    }
}

#[test]
fn a_mod_changes_only_the_keys_that_it_gives() {
    let plain = Mods::load(None).unwrap();
    let modded = load_one("[weapon.Carbine]\nmagazine = 40");
    assert_eq!(weapon(&modded, "carbine"), weapon(&plain, "carbine").tap_mut(|weapon| weapon.magazine = 40));
    assert_eq!((plain.weapons.len(), &plain.ammo), (modded.weapons.len(), &modded.ammo));
}

#[test]
fn later_files_win_in_order_of_name_whatever_their_case() {
    let mods = load(&[
        ("C.TOML", "[weapon.carbine]\nmagazine = 3"),
        ("b/z.toml", "[weapon.carbine]\nmagazine = 2\nreload_s = 2"),
        ("a.toml", "[weapon.carbine]\nmagazine = 1\nreload_s = 1\nswitch_s = 1"),
        ("empty.toml", ""),
        ("._a.toml", "\0\u{5}"),
        ("d.toml.txt", "[weapon.carbine]\nmagazine = 4"),
    ])
    .unwrap();
    let carbine = weapon(&mods, "carbine");
    assert_eq!((carbine.magazine, carbine.reload_s, carbine.switch_s), (3, 2.0, 1.0));
    assert!(
        matches!(&mods.warnings[..], [first, second] if first.contains("d.toml.txt") && second.contains("empty.toml: sets nothing"))
    );
}

#[test]
fn a_base_includes_changes_from_later_files() {
    let mods = load(&[
        ("a.toml", "[ammo.hot]\nbase = 'heavy'\nmuzzle_mps = 400"),
        ("b.toml", "[ammo.heavy]\nbase = '9x19'\nmass_g = 9.5\n[ammo.9x19]\npenetration = 2"),
    ])
    .unwrap();
    let expected = ammo(&mods, "9x19").tap_mut(|ammo| {
        ammo.name = "hot".into();
        ammo.muzzle_mps = 400.0;
        ammo.mass_g = 9.5;
    });
    assert_eq!((ammo(&mods, "hot"), expected.penetration), (expected, 2.0));
}

#[test]
fn a_base_on_an_existing_entry_resets_it() {
    let mods = load_one("[weapon.carbine]\nbase = 'pistol'");
    assert_eq!(
        weapon(&mods, "carbine"),
        weapon(&mods, "pistol").tap_mut(|weapon| weapon.name = "carbine".into())
    );
}

#[test]
fn imperial_units_replace_metric_ones_from_an_earlier_layer() {
    let mods = load_one(
        "[ammo.9x19]\nmass_gr = 7000\nmuzzle_fps = 1000\ndiameter_in = 0.5\n\
                    [weapon.pistol]\nrpm = 600\nzero_yd = 100",
    );
    let ammo = ammo(&mods, "9x19");
    let pistol = weapon(&mods, "pistol");
    assert_eq!((ammo.mass_g, ammo.muzzle_mps, ammo.diameter_mm), (453.592_38, 304.8, 12.7));
    assert_eq!((pistol.interval_s, pistol.zero_m), (0.1, 91.44));
}

#[test]
fn a_name_with_a_dot_needs_no_quotes() {
    let mods = load_one("[ammo.5.56x45]\nmuzzle_mps = 900\n[ammo.5.45x39]\nbase = '5.56x45'");
    assert_eq!(ammo(&mods, "5.45x39"), ammo(&mods, "5.56x45").tap_mut(|ammo| ammo.name = "5.45x39".into()));
    assert_eq!(ammo(&mods, "5.45x39").muzzle_mps, 900.0);
}

#[test]
fn a_drag_table_is_the_bullets_own_unless_it_comes_with_a_coefficient() {
    let table = "base = '9x19'\ndrag = [[0, 0.2], [1.5, 0.4]]\nmass_gr = 175\ndiameter_in = 0.308";
    let mods = load_one(&format!("[ammo.own]\n{table}\n[ammo.scaled]\n{table}\nbc = 0.5"));
    assert_eq!(ammo(&mods, "own").drag, Drag::Table(vec![[0.0, 0.2], [1.5, 0.4]]));
    // 175 / 7000 / 0.308²
    assert!((ammo(&mods, "own").bc - 0.263_535).abs() < 1e-5);
    assert_eq!(ammo(&mods, "scaled").bc, 0.5);
}

#[test]
fn each_error_is_reported_where_it_was_written() {
    for (text, message) in [
        ("[ammo.9x19]\nmass_g = -8", "2: `ammo.9x19.mass_g` is -8, but must be from 0.01"),
        ("[weapon.pistol]\nrpm = 0", "2: `weapon.pistol.rpm` sets `interval_s`, which is inf, but must"),
        ("[ammo.9x19]\nmass_g = 8\nmass_gr = 124", "3: `ammo.9x19.mass_gr` gives the same value as `mass_g`"),
        (
            "[ammo.9x19]\nmuzle_fps = 1",
            "2: `ammo.9x19.muzle_fps` is not a known key; did you mean `muzzle_fps`?",
        ),
        ("[ammo.9x19]\ndrag = 'g7'", "1: `ammo.9x19` needs `bc`, which goes with `drag`"),
        ("[ammo.9x19]\ndrag = [[2, 1], [1, 1]]", "2: `ammo.9x19.drag` has Mach 1 after 2"),
        (
            "[ammo.bucksot]\npellets = 8",
            "1: `ammo.bucksot` needs `drag`, or a `base` to start from; or did you mean to change `buckshot`?",
        ),
        (
            "[weapon.pistol]\nammo = '9x18'",
            "2: `weapon.pistol.ammo` is \"9x18\", which is not known; did you mean `9x19`?",
        ),
        ("[weapon.pistol]\nburst = 2", "2: `weapon.pistol.burst` has no effect without"),
        (
            "[weapon.shotgun]\nzero_m = 900",
            "2: `weapon.shotgun.zero_m` is 900, which buckshot does not reach",
        ),
        ("[weapons.pistol]", "1: `weapons` is not a known key; did you mean `weapon`?"),
        ("[weapon]\nrpm = 1", "2: `weapon.rpm` must be under a heading such as [weapon.NAME]"),
        ("[[weapon]]\nrpm = 1", "1: `weapon` must be under a heading such as [weapon.NAME]"),
        ("[ammo.a]\nbase = 'b'\n[ammo.b]\nbase = 'a'", "4: `ammo.b.base` leads back to itself"),
        ("[ammo.'--']\nbase = '9x19'", "1: `ammo.--` needs a name"),
        (
            "[material.wood]\nsurfaces = ['wall_01']",
            "2: `material.wood.surfaces` has \"wall_01\", but takes only words",
        ),
    ] {
        let error = load(&[("a.toml", text)]).unwrap_err();
        assert!(error.starts_with(&format!("a.toml:{message}")), "{error}");
    }
}

#[test]
fn an_inherited_error_is_reported_in_the_file_that_holds_it() {
    let files = [
        ("a.toml", "[ammo.child]\nbase = 'parent'"),
        ("b.toml", "[ammo.parent]\nbase = '9x19'\npellets = 0"),
    ];
    assert!(load(&files).unwrap_err().starts_with("b.toml:3: `ammo.parent.pellets` is 0"));
}

#[test]
fn an_empty_character_file_gets_a_warning() {
    let warnings = load(&[("characters/a.toml", "# cut short")]).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.ends_with("a.toml: sets nothing")));
}

#[test]
fn ids_never_wrap() {
    let text =
        |count| (0..count).map(|index| format!("[ammo.n{index}]\nbase = '9x19'\n")).collect::<String>();
    assert_eq!(load_one(&text(247)).ammo.len(), 255);
    assert!(load(&[("a.toml", &text(248))]).unwrap_err().contains("limit of 255"));
}

#[test]
#[cfg(unix)]
fn a_loop_of_links_ends() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(folder.path(), folder.path().join("again")).unwrap();
    assert!(Mods::load(Some(folder.path())).unwrap_err().cause.contains("nested folders"));
}

#[test]
fn surfaces_are_matched_by_the_words_in_their_names() {
    let mods = load_one("[material.oak]\nbase = 'wood'\n[material.c4]\nbase = 'earth'\nsurfaces = ['boom*']");
    for (surface, material) in [
        ("Concrete.001", Some("concrete")),
        ("M_RustyIron02", Some("steel")),
        ("SheetMetal_roof", Some("sheet_metal")),
        ("wood_window_frame", Some("wood")),
        ("WOODEN crate", Some("wood")),
        ("oak_door", Some("oak")),
        ("sandstone", Some("concrete")),
        ("C4", Some("c4")),
        ("Boomer", Some("c4")),
        ("environment_painting", None),
        ("", None),
    ] {
        assert_eq!(material_of(&mods, surface), material, "{surface}");
    }
}

#[test]
fn an_incidental_word_does_not_decide_a_surfaces_material() {
    let mods = Mods::load(None).unwrap();
    let cases = [
        (
            "steel",
            "Steel_WaterTank WaterTank_Steel Metal_Door Door_Iron Steel_Window_Frame Metal_Fence Rusty_Metal_Roof",
        ),
        (
            "steel",
            "Steel_Plate_Mud Iron_Leaf_Spring Metal_ChainLink_Post MI_Steel_Door_WoodHandle Steel_Container",
        ),
        (
            "concrete",
            "Stone_Wall_Window River_Rock Stone_Wall_Ivy Concrete_WaterDamage Sand_Stone Marble_Tiles",
        ),
        (
            "concrete",
            "Stone_Wall_WoodTrim Ground_Concrete Mossy_Rock_Leaves Stone_Door Sea_Cliff_Rock Stone_Fence",
        ),
        (
            "wood",
            "Oak_Door Oak_Door_SteelHinges Wood_Barrel Window_Frame Oak_Bark Tree_Trunk Wooden_Roof Door_Leaf",
        ),
        ("wood", "Pine_Planks Fence_01 Wood_Fence_Vines Bush_Bark"),
        (
            "brick",
            "Brick_Wall_Window Plaster_Brick Clay_Brick Brick_Ivy Roof_Tiles Clay_Roof_Tiles Flower_Tiles",
        ),
        ("sheet_metal", "Corrugated_Metal Metal_Barrel Water_Barrel Tin_Roof Metal_Sheet_02"),
        ("glass", "Glass_Door Window_01 Steel_Door_Glass Armored_Glass Sheet_Glass Glass_Water_Bottle"),
        (
            "earth",
            "grass Grass_01 Grass_Field Leaves_Ground Oak_Leaves_Ground Dirt_Road Forest_Floor Dirt_Leaves",
        ),
        ("earth", "Grass_Path_Flowers River_Sand Leaf_Litter SandBags Riverbed terrain/grass_weeds"),
        ("water", "Water_01 M_Ocean River_Water Pool_Water Muddy_Water Ground_Water Lake_Surface"),
        (
            "foliage",
            "Leaves Oak_Leaves Tree_Leaves_02 M_Bush_Large Fern Tall_Grass GrassCard grass_blades Palm_Fronds",
        ),
        (
            "foliage",
            "MI_Foliage_Atlas Pine_Needles Ivy treeleaves Redwood_Leaves Water_Plants tallgrass Grass_Foliage",
        ),
        (
            "chain_link",
            "Chainlink_Fence ChainLinkFence Metal_Chainlink Fence_Wire Barbed_Wire Steel_WireMesh",
        ),
        (
            "none",
            "WaterTank Water_Tower Sea_Wall Water_Pipes Power_Plant Plant_Pot Gold_Leaf Ivy_Wall Leaves_Floor",
        ),
        ("none", "Chemical_Plant Flower_Shop Leaf_Green Reed_Mat Vine_Covered Wall_Window Windows_Building"),
        ("none", "Lake_Cabin River_Barge Water_Fountain Water_Dispenser Sea_Green"),
        ("foliage", "Plant_01 Tropical_Plant Leaves_Green Leaves_Baobab Bush_Mat Flower_Poppy_Red"),
        ("water", "Water_Mat Water_Deep_Blue Ocean_Waves"),
        ("glass", "House_Window Window_Pane_Dirty"),
        ("none", "Flower_Wallpaper slot1466 Textured Ambush_Point Inferno"),
    ];
    let mut wrong = Vec::new();
    for (material, surfaces) in cases {
        for surface in surfaces.split(' ') {
            let found = material_of(&mods, surface).unwrap_or("none");
            if found != material {
                wrong.push(format!("{surface} is {found}, not {material}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn built_in_materials_block_what_their_kind_does() {
    let found =
        ["Brick_Wall", "Glass", "Water", "Chainlink_Fence", "Oak_Leaves", "slot1"].map(default_blocks);
    let clear = Blocks::PLAYERS | Blocks::BULLETS;
    assert_eq!(found, [Blocks::ALL, clear, clear, Blocks::PLAYERS, Blocks::NONE, Blocks::ALL]);
}

#[test]
fn a_mod_that_defines_its_own_plants_keeps_them_solid_and_keeps_its_surfaces() {
    let strengths = "strength_mpa = 0.1\ndensity_kgm3 = 100\nsheet_mm = 0.2";
    let blocks_of = |mods: &Mods, surface| {
        mods.material_of_surface(surface).map(|id| mods.materials[usize::from(id.0)].blocks)
    };
    let leaf = load_one(&format!("[material.leaf]\n{strengths}\nsurfaces = ['bush', 'door']"));
    for surface in ["leaf", "Foliage_Leaf", "Bushes_Bush", "Oak_Door"] {
        assert_eq!(
            (material_of(&leaf, surface), blocks_of(&leaf, surface)),
            (Some("leaf"), Some(Blocks::ALL))
        );
    }
    let own = load_one(&format!("[material.foliage]\n{strengths}\n[material.chainlink]\nbase = 'steel'"));
    let found = ["Foliage_01", "Chainlink_Fence", "Leaves"].map(|surface| blocks_of(&own, surface));
    assert_eq!(found, [Some(Blocks::ALL), Some(Blocks::ALL), None]);
    let changed = load_one("[material.foliage]\nblocks_sight = true\n[material.pane]\nbase = 'glass'");
    let found = ["Leaves", "pane"].map(|surface| blocks_of(&changed, surface));
    assert_eq!(found, [Some(Blocks::SIGHT), Some(Blocks::PLAYERS | Blocks::BULLETS)]);
}

#[test]
fn characters_are_layered_key_by_key_and_hitbox_by_hitbox() {
    let head = "[[hitboxes]]\nname = 'head'";
    let mods = load(&[
        (
            "a/characters/heavy.toml",
            &format!("base = 'helmeted'\n[movement]\njump_m = 0.5\n{head}\ndamage_scale = 2"),
        ),
        ("b/Characters/Heavy.toml", "[movement]\nsprint_mps = 6"),
        (
            "characters/helmeted.toml",
            &format!("{head}\narmour = {{ material = 'steel', thickness_m = 0.002 }}"),
        ),
    ])
    .unwrap();
    let NamedCharacter { rig, movement, .. } = mods.find_character("", "heavy").unwrap();
    assert_eq!(
        *movement,
        Movement::default().tap_mut(|movement| {
            movement.jump_m = 0.5;
            movement.sprint_mps = 6.0;
        })
    );
    let head = rig.limbs.iter().find(|limb| limb.name == "head").unwrap();
    assert_eq!(
        (head.damage_scale, head.armour.map(|armour| armour.material)),
        (2.0, mods.find_material("", "steel").ok())
    );
    assert_eq!(mods.find_character("", "human").unwrap().movement, Movement::default());
}

#[test]
fn character_errors_and_model_paths_refer_to_the_layer_that_set_them() {
    let over = ("b/characters/x.toml", "[movement]\nsprint_mps = 6");
    let error = load(&[("a/characters/x.toml", "[movement]\njump_m = -1"), over]).unwrap_err();
    assert!(error.starts_with("a/characters/x.toml:2: `movement.jump_m` is -1"), "{error}");
    let error = load(&[("a/characters/x.toml", "[model]\nfile = 'body.glb'"), over]).unwrap_err();
    assert!(error.starts_with("a/characters/body.glb: does not exist"), "{error}");
    assert!(load(&[("x.toml", over.1)]).unwrap_err().contains("characters/NAME.toml"));
}

#[test]
fn a_name_with_a_symbol_is_a_new_weapon() {
    let mods = load_one("[weapon.'carbine+']\nbase = 'assault-rifle'\nmagazine = 100");
    assert_eq!([weapon(&mods, "carbine").magazine, weapon(&mods, "Carbine +").magazine], [30, 100]);
}

#[test]
fn names_that_differ_in_a_decimal_point_or_an_accent_stay_apart() {
    let names = ["45-70", "4.570", "7.5mm", "75mm", "epee", "e\u{301}pe\u{301}e"];
    let mut text = String::new();
    for (name, mass_g) in names.iter().zip(1..) {
        text += &format!("[ammo.'{name}']\nbase = '9x19'\nmass_g = {mass_g}\n");
    }
    let mods = load_one(&text);
    assert_eq!(names.map(|name| ammo(&mods, name).mass_g), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(ammo(&mods, "ÉPÉE").mass_g, 6.0);
    assert!(mods.find_ammo("", "762x51").unwrap_err().cause.contains("did you mean `7.62x51`?"));
}

#[test]
fn a_name_that_could_be_a_change_or_something_new_is_refused_with_both_names() {
    for name in ["762x51", "7,62x51"] {
        let error = load(&[("a.toml", &format!("\n[ammo.'{name}']\nbase = '9x19'"))]).unwrap_err();
        assert!(error.starts_with(&format!("a.toml:2: `{name}` differs from `7.62x51`")), "{error}");
    }
    let mods = load_one("[ammo.762x51]\nbase = '7.62x51'\nmass_g = 20");
    assert_eq!([ammo(&mods, "762x51").mass_g, ammo(&mods, "7.62x51").mass_g.round()], [20.0, 11.0]);

    let error = load(&[("a.toml", "[weapon.'carbine+']\nmagazine = 100")]).unwrap_err();
    assert!(error.contains("did you mean to change `carbine`?"), "{error}");
    let error = load(&[("characters/mk.2.toml", ""), ("characters/mk2.toml", "")]).unwrap_err();
    assert!(error.contains("`mk2` differs from `mk.2`"), "{error}");
    let hitbox = "[[hitboxes]]\nname = 'left.shin'\nbone = 'head'\ncenter_m = [0, 1, 0]\nradius_m = 0.1";
    let error = load(&[("characters/a.toml", hitbox)]).unwrap_err();
    assert!(error.contains("a.toml:2: `hitboxes.0.name` differs from `left_shin`"), "{error}");
}

#[test]
fn a_material_with_a_symbol_or_an_accent_takes_only_its_own_surfaces() {
    let mods = load_one("[material.'steel+']\nbase = 'steel'\n[material.'béton']\nbase = 'concrete'");
    let found = ["Steel_door", "Steel+", "mur_be\u{301}ton"].map(|surface| material_of(&mods, surface));
    assert_eq!(found, [Some("steel"), Some("steel+"), Some("béton")]);
}

#[test]
fn a_mod_that_defines_its_own_knife_inherits_nothing_from_the_built_in_one() {
    let mods = load_one("[weapon.knife]\nammo = '9x19'\nrpm = 60\nmagazine = 1\nhitscan_m = 2");
    let mut expected = Weapon::new("knife".into(), weapon(&mods, "pistol").ammo, FireMode::Single, 1.0, 1);
    expected.hitscan_m = 2.0;
    assert_eq!(weapon(&mods, "knife"), expected);
    assert_eq!(weapon(&load_one("[weapon.knife]\nmelee_arc_deg = 90"), "knife").melee_m, 1.6);
}

#[test]
fn weapon_keys_take_their_defaults_from_related_keys() {
    let mods = load_one(
        "[weapon.service-rifle]\nreserve = 'unlimited'\n\
         [weapon.carbine]\nreserve = 60\nrecoil_pattern_mrad = [[1, 2.5]]\nspread_crouched_scale = 0.5",
    );
    let carbine = weapon(&mods, "carbine");
    assert_eq!((weapon(&mods, "service-rifle").reserve, carbine.reserve), (None, Some(60)));
    assert_eq!((carbine.recoil_pattern_mrad, carbine.spread_prone_scale), (vec![[1.0, 2.5]], 0.5));
    assert!((carbine.recoil_delay_s - 0.15).abs() < 1e-6);
}

#[test]
fn a_bad_weapon_or_armour_key_is_reported_at_its_line() {
    for (text, error) in [
        ("[weapon.carbine]\nreserve = -1", "must be a whole number from 0 to 10000"),
        ("[weapon.carbine]\naim_zoom = 2", "has no effect without `aim_s`"),
        ("[weapon.carbine]\nspeed_scale = 1.2", "speed_scale"),
        ("[weapon.carbine]\nrecoil_pattern_mrad = [[0, 400]]", "from -300 to 300"),
        ("[weapon.carbine]\nrecoil_pattern_mrad = [[0, 1, 2]]", "recoil_pattern_mrad"),
        ("[weapon.carbine]\nmelee_m = 1\nhitscan_m = 5", "cannot be used with `hitscan_m`"),
        ("[armour.vest]\nmaterial = 'stel'", "did you mean `steel`"),
        ("[armour.vest]\ncovers = []", "has 0 names"),
    ] {
        let message = load(&[("a.toml", text)]).unwrap_err();
        assert!(message.starts_with("a.toml:2:") && message.contains(error), "{message}");
    }
}
