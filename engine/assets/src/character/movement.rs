//! Reads the `[movement]` table of a character file, with its list of abilities.

use serde::de::DeserializeOwned;
use tickshot_sim::movement::{
    Ability, AbilityButton, AbilityCondition, AbilityDirection, Movement, Recharge,
};

use crate::{Document, LoadError};

const ABILITIES: &str = "abilities";
const CONDITIONS: [(&str, AbilityCondition); 3] = [
    ("always", AbilityCondition::Always),
    ("ground", AbilityCondition::Ground),
    ("air", AbilityCondition::Air),
];
const DIRECTIONS: [(&str, AbilityDirection); 2] =
    [("movement", AbilityDirection::Movement), ("aim", AbilityDirection::Aim)];
const RECHARGES: [(&str, Recharge); 2] = [("always", Recharge::Always), ("ground", Recharge::Ground)];
const ABILITY_KEYS: [&str; 10] = [
    "name",
    "button",
    "when",
    "direction",
    "speed_mps",
    "up_mps",
    "duration_s",
    "charges",
    "cooldown_s",
    "recharge",
];

/// Reads the table. Keys that it leaves out keep their default values.
pub(super) fn read(written: &Document) -> Result<Movement, LoadError> {
    let mut value = toml::Value::try_from(Movement::default()).map_err(|error| written.key_error(error))?;
    overlay(&mut value, written)?;
    let mut movement: Movement = value.try_into().map_err(|error| written.key_error(error))?;
    if let Some(abilities) = written.get(ABILITIES) {
        if !abilities.is_list() {
            return Err(abilities.key_error("must be a list; start each ability with [[movement.abilities]]"));
        }
        movement.abilities = abilities.items().iter().map(read_ability).collect::<Result<_, _>>()?;
    }
    movement.validate().map_err(|invalid| written.locate(&invalid))?;
    Ok(movement)
}

/// Replaces the numbers in `value` with those that are written.
fn overlay(value: &mut toml::Value, written: &Document) -> Result<(), LoadError> {
    let Some(table) = value.as_table() else {
        *value = f64::from(written.deserialize::<f32>()?).into();
        return Ok(());
    };
    let keys: Vec<String> = table.keys().cloned().collect();
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    for (key, entry) in written.known_entries(&keys)? {
        if key != ABILITIES {
            overlay(&mut value[key], entry)?;
        }
    }
    Ok(())
}

fn read_ability(written: &Document) -> Result<Ability, LoadError> {
    written.known_entries(&ABILITY_KEYS)?;
    let required =
        |key: &str| written.get(key).ok_or_else(|| written.key_error(format_args!("needs a `{key}`")));
    let name: String = required("name")?.deserialize()?;
    let mut ability = Ability::new(name, read_button(required("button")?)?);
    read_choice(written, "when", &CONDITIONS, &mut ability.when)?;
    read_choice(written, "direction", &DIRECTIONS, &mut ability.direction)?;
    read_choice(written, "recharge", &RECHARGES, &mut ability.recharge)?;
    read_number(written, "speed_mps", &mut ability.speed_mps)?;
    read_number(written, "up_mps", &mut ability.up_mps)?;
    read_number(written, "duration_s", &mut ability.duration_s)?;
    read_number(written, "charges", &mut ability.charges)?;
    read_number(written, "cooldown_s", &mut ability.cooldown_s)?;
    Ok(ability)
}

fn read_button(written: &Document) -> Result<AbilityButton, LoadError> {
    if written.choose(&["jump"]).is_ok() {
        return Ok(AbilityButton::Jump);
    }
    let cause = "must be \"jump\", or the number of a game-defined button from 0 to 7";
    written.deserialize().map(AbilityButton::Game).map_err(|_| written.key_error(cause))
}

fn read_choice<T: Copy>(
    table: &Document,
    key: &str,
    choices: &[(&str, T)],
    value: &mut T,
) -> Result<(), LoadError> {
    if let Some(written) = table.get(key) {
        let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
        *value = choices[written.choose(&names)?].1;
    }
    Ok(())
}

fn read_number<T: DeserializeOwned>(table: &Document, key: &str, value: &mut T) -> Result<(), LoadError> {
    if let Some(written) = table.get(key) {
        *value = written.deserialize()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::character::Character;

    fn load(text: &str) -> Result<Character, String> {
        let document = Document::parse(Path::new("scout.toml"), text).unwrap();
        Character::load(&document, &["steel"]).map_err(|error| error.to_string())
    }

    #[test]
    fn the_abilities_in_the_manual_are_the_built_in_dash_and_double_jump_and_survive_printing() {
        let page = include_str!("../../../../docs/movement.md");
        let text =
            page.split("```").find_map(|block| block.strip_prefix("toml\n# mods/characters/")).unwrap();
        let character = load(&format!("#{text}")).unwrap();
        assert_eq!(
            character.movement.abilities,
            [Ability::dash(AbilityButton::Game(0)), Ability::double_jump()]
        );
        assert_eq!(load(&character.to_toml()).unwrap().movement, character.movement);
    }

    #[test]
    fn a_bad_ability_is_refused_with_its_line_and_what_to_write() {
        let cases = [
            ("up_mps = 5", ":1:", "needs a `button`"),
            ("button = 'dash'", ":3:", "must be \"jump\", or the number"),
            ("button = 8\nup_mps = 5", ":3:", "must be from 0 to 7"),
            ("button = 0\nup_mps = 5\ncharges = 0", ":5:", "must be from 1 to 8"),
            ("button = 0\nwhen = 'grond'", ":4:", "`ground`"),
            ("button = 0\ncooldwn_s = 1", ":4:", "`cooldown_s`"),
        ];
        for (keys, line, words) in cases {
            let error = load(&format!("[[movement.abilities]]\nname = 'hop'\n{keys}")).unwrap_err();
            assert!(error.contains(line) && error.contains(words), "{error}");
        }
        assert!(load("[movement.abilities.hop]\nbutton = 0").unwrap_err().contains("[[movement.abilities]]"));
    }
}
