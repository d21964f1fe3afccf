//! Decides whom the `WHO` argument of an admin command means.
//!
//! Players choose their own names, so a name can look like a client id or an address. An argument with two
//! possible meanings is refused, and `by` says which one is wanted.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail};
use tickshot::control::{AddressRange, BanTarget, BanTargetError};

use super::command::TargetKind;

/// A range with a shorter prefix than this is banned only if `by` says that it is an address.
const MIN_IMPLIED_PREFIX_BITS: u8 = 8;

/// A player or a spectator who is on the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OnlinePlayer<'a> {
    pub client_id: u64,
    pub name: &'a str,
}

/// Returns the player whom `kick` means.
pub fn to_kick<'a>(
    players: &[OnlinePlayer<'a>],
    who: &str,
    by: Option<TargetKind>,
) -> Result<OnlinePlayer<'a>> {
    let client_id = match (by, parse_client_id(who)) {
        (Some(TargetKind::Address), _) => bail!("kick takes a client id or a name, and not an address"),
        (Some(TargetKind::Id), parsed) => parsed?,
        (None, Ok(client_id)) => {
            refuse_if_also_a_name(players, who, BanTarget::client(client_id), TargetKind::Id)?;
            client_id
        }
        (Some(TargetKind::Name), _) | (None, Err(_)) => return find_by_name(players, who),
    };
    let found = players.iter().find(|player| player.client_id == client_id);
    found.copied().with_context(|| format!("no player has the client id {client_id}"))
}

/// Returns the client id or range that `ban` means. A name stands for that player's client id.
pub fn to_ban(players: &[OnlinePlayer<'_>], who: &str, by: Option<TargetKind>) -> Result<BanTarget> {
    let kind = if parse_client_id(who).is_ok() { TargetKind::Id } else { TargetKind::Address };
    match (by, parse_literal(who)) {
        (Some(TargetKind::Id), _) => Ok(BanTarget::client(parse_client_id(who)?)),
        (Some(TargetKind::Name), _) => Ok(BanTarget::client(find_by_name(players, who)?.client_id)),
        (Some(TargetKind::Address), Ok(range)) if kind == TargetKind::Address => Ok(range),
        (Some(TargetKind::Address), _) => bail!("{who:?} is not an address, or a range such as 192.0.2.0/24"),
        (None, Ok(target)) => {
            refuse_if_also_a_name(players, who, target, kind)?;
            refuse_if_very_wide(who)?;
            Ok(target)
        }
        (None, Err(advice)) if named(players, who).is_empty() => {
            bail!("no player has the name {who:?}; {advice}")
        }
        (None, Err(_)) => Ok(BanTarget::client(find_by_name(players, who)?.client_id)),
    }
}

/// Reads a client id, an address or a range. An address may have the port that `players` shows with it.
pub fn parse_literal(who: &str) -> Result<BanTarget, BanTargetError> {
    match who.trim().parse::<SocketAddr>() {
        Ok(address) => address.ip().to_string().parse(),
        Err(_) => who.trim().parse(),
    }
}

fn parse_client_id(who: &str) -> Result<u64> {
    who.trim().parse().ok().with_context(|| format!("{who:?} is not a client id"))
}

/// `target` is what `who` means when it is read as `kind`.
fn refuse_if_also_a_name(
    players: &[OnlinePlayer<'_>],
    who: &str,
    target: BanTarget,
    kind: TargetKind,
) -> Result<()> {
    let mut others = named(players, who);
    others.retain(|player| BanTarget::client(player.client_id) != target);
    if others.is_empty() {
        return Ok(());
    }
    let (meaning, by) =
        if kind == TargetKind::Id { ("a client id", "id") } else { ("an address", "address") };
    bail!(
        "{who:?} is ambiguous: it is {meaning}, and also the name of client {}; \
         pass --by {by} or --by name (the field `by` in JSON)",
        client_ids(&others)
    )
}

/// A player may take a range as their name, and leave just before the operator bans that name.
fn refuse_if_very_wide(who: &str) -> Result<()> {
    if who.parse::<AddressRange>().is_ok_and(|range| range.prefix_bits() < MIN_IMPLIED_PREFIX_BITS) {
        bail!(
            "{who:?} is a range that could ban every player, and may be the name of one who has left; \
             to ban the range, pass --by address (the field `by` in JSON)"
        );
    }
    Ok(())
}

fn find_by_name<'a>(players: &[OnlinePlayer<'a>], name: &str) -> Result<OnlinePlayer<'a>> {
    match &named(players, name)[..] {
        [player] => Ok(*player),
        [] => bail!("no player has the name {name:?}"),
        several => bail!(
            "several players are called {name:?}: give one of the client ids {}, with --by id",
            client_ids(several)
        ),
    }
}

/// Returns the players whose name looks like `name` in the output of `players`.
fn named<'a>(players: &[OnlinePlayer<'a>], name: &str) -> Vec<OnlinePlayer<'a>> {
    // A client that is still joining has an empty name.
    let matches = |player: &OnlinePlayer<'_>| !name.is_empty() && visible(player.name) == visible(name);
    players.iter().copied().filter(matches).collect()
}

/// Removes what an operator cannot see: zero-width characters, and spaces at either end.
fn visible(name: &str) -> String {
    let is_zero_width = |character| matches!(character, '\u{ad}' | '\u{34f}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}');
    name.replace(is_zero_width, "").trim().to_owned()
}

fn client_ids(players: &[OnlinePlayer<'_>]) -> String {
    let ids: Vec<_> = players.iter().map(|player| player.client_id.to_string()).collect();
    ids.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn players() -> [OnlinePlayer<'static>; 10] {
        [
            (1, "0.0.0.0/0"),
            (2, "101"),
            (101, "ann"),
            (4, "4"),
            (5, "192.0.2.9:5000"),
            (6, " 77\u{200b}"),
            (7, "bob"),
            (8, "bob "),
            (9, ""),
            (10, "::/0"),
        ]
        .map(|(client_id, name)| OnlinePlayer { client_id, name })
    }

    fn ban(who: &str, by: Option<TargetKind>) -> Result<String> {
        Ok(to_ban(&players(), who, by)?.to_string())
    }

    fn kick(who: &str, by: Option<TargetKind>) -> Result<u64> {
        Ok(to_kick(&players(), who, by)?.client_id)
    }

    #[test]
    fn id_or_address_that_is_also_a_name_is_refused_until_by_says_which() {
        for (who, by, flag, literal, name_holder) in [
            ("0.0.0.0/0", TargetKind::Address, "--by address", "0.0.0.0/0", "1"),
            ("::/0", TargetKind::Address, "--by address", "::/0", "10"),
            ("192.0.2.9:5000", TargetKind::Address, "--by address", "192.0.2.9", "5"),
            ("101", TargetKind::Id, "--by id", "101", "2"),
            ("77", TargetKind::Id, "--by id", "77", "6"),
        ] {
            let refusal = ban(who, None).unwrap_err().to_string();
            assert!(refusal.contains(flag) && refusal.contains("--by name"), "{refusal}");
            assert_eq!(ban(who, Some(by)).unwrap(), literal);
            assert_eq!(ban(who, Some(TargetKind::Name)).unwrap(), name_holder);
        }
        assert!(kick("101", None).unwrap_err().to_string().contains("--by id or --by name"));
        assert_eq!(kick("101", Some(TargetKind::Id)).unwrap(), 101);
        assert_eq!(kick("101", Some(TargetKind::Name)).unwrap(), 2);
    }

    #[test]
    fn very_wide_range_needs_by_even_when_no_player_has_that_name() {
        for who in
            ["0.0.0.0/0", "9.9.9.9/0", "128.0.0.0/1", "10.0.0.0/7", "::/0", "2000::/3", "::ffff:0:0/96"]
        {
            assert!(to_ban(&[], who, None).unwrap_err().to_string().contains("--by address"), "{who}");
            assert!(to_ban(&[], who, Some(TargetKind::Address)).is_ok(), "{who}");
        }
        assert_eq!(to_ban(&[], "10.0.0.0/8", None).unwrap().to_string(), "10.0.0.0/8");
    }

    #[test]
    fn argument_with_one_meaning_needs_no_by() {
        for (who, banned) in [("ann", "101"), ("4", "4"), ("42", "42"), ("192.0.2.0/24", "192.0.2.0/24")] {
            assert_eq!(ban(who, None).unwrap(), banned);
        }
        // A kick takes no address, so there "0.0.0.0/0" can only be a name.
        for (who, kicked) in [("ann", 101), ("4", 4), ("7", 7), ("0.0.0.0/0", 1)] {
            assert_eq!(kick(who, None).unwrap(), kicked);
        }
    }

    #[test]
    fn shared_name_and_argument_of_the_wrong_kind_are_refused() {
        for by in [None, Some(TargetKind::Name)] {
            assert!(ban("bob", by).unwrap_err().to_string().contains("client ids 7, 8"));
            assert!(kick("bob", by).unwrap_err().to_string().contains("client ids 7, 8"));
            assert!(ban("", by).is_err() && kick("", by).is_err());
        }
        for (who, by) in [
            ("ann", TargetKind::Id),
            ("ann", TargetKind::Address),
            ("42", TargetKind::Address),
            ("42", TargetKind::Name),
        ] {
            assert!(ban(who, Some(by)).is_err() && kick(who, Some(by)).is_err(), "{who} by {by:?}");
        }
    }
}
