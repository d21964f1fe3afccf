//! Tests with recordings that this release did not write: the stored sample, and event logs that are encoded here
//! from the format's documentation.

use tickshot::recording::{Entry, Met, Reader, Shot, pack_chunks, unpack_chunks};

use super::fixture::*;

const FORMAT_1: &[u8] = include_bytes!("../../../../tests/samples/format-1.rec");

/// Returns the sample's header, settings, content and map, with an event log of these rows. Each row is a kind, a
/// player and the fields.
fn with_event_log(rows: &[(u8, u8, &[i64])]) -> Recording {
    fn put_varint(bytes: &mut Vec<u8>, mut number: u64) {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    let mut shapes = Vec::new();
    let mut changes = Vec::new();
    let mut chunk = Vec::new();
    let mut previous_player = 0;
    for (index, &(kind, player, fields)) in rows.iter().enumerate() {
        let last = rows[..index].iter().rfind(|row| (row.0, row.1) == (kind, player));
        shapes.extend([kind, player.wrapping_sub(previous_player)]);
        previous_player = player;
        put_varint(&mut shapes, (1 << fields.len()) - 1);
        for (field_index, field) in fields.iter().enumerate() {
            let change = field - last.map_or(0, |row| row.2[field_index]);
            put_varint(&mut changes, (change << 1 ^ change >> 63) as u64);
        }
    }
    put_varint(&mut chunk, shapes.len() as u64);
    chunk.extend([shapes, changes].concat());

    let mut plain = unpack_chunks(FORMAT_1).unwrap();
    let mut end = 0;
    while plain[end] != b'C' {
        end += 13 + u32::from_le_bytes(plain[end + 9..end + 13].try_into().unwrap()) as usize;
    }
    plain.truncate(end);
    plain.extend([&b"S"[..], &1_i64.to_le_bytes(), &(chunk.len() as u32).to_le_bytes(), &chunk].concat());
    let recording = Recording::from_bytes(&pack_chunks(&plain));
    recording.patch_json("\"simulation\":1", "\"simulation\":0");
    recording
}

/// Returns a recording in which Ann's single shot has this refusal code, or else hits Bob's head with this void code.
fn one_shot(refusal: i64, void: i64) -> Recording {
    let name = |name: &[u8; 3]| [0, 3, u32::from_le_bytes([name[0], name[1], name[2], 0]).into()];
    let ann = name(b"Ann");
    let bob = name(b"Bob");
    let mut shot = [0; 21];
    // 393 subticks are 12 ms.
    shot[6] = 1.5_f32.to_bits().into();
    shot[19] = refusal;
    shot[20] = 393;
    let pellet = [0, 0, (-900_f32).to_bits().into()];
    let hit = [0, 0, 0, 200, 0, 12_288, -40_960, 20_000, 16_000, 0, 9, 1, 0, 0, void, 0];
    let rows: [(u8, u8, &[i64]); 6] =
        [(8, 0, &[1]), (9, 0, &ann), (9, 1, &bob), (13, 0, &shot), (14, 0, &pellet), (16, 0, &hit)];
    with_event_log(&rows[..if refusal == 0 { 6 } else { 4 }])
}

#[test]
fn each_documented_refusal_and_void_has_a_verdict_and_any_other_code_is_corruption() {
    let refusals = [
        "12 ms too soon",
        "the magazine was empty",
        "the shooter was already dead",
        "that weapon was not in hand",
        "its number was no newer than the last shot's",
        "the server had no room for another bullet",
    ];
    for (why, code) in refusals.into_iter().zip(1..) {
        assert_eq!(one_shot(code, 0).page(&[]).verdicts(), [format!("refused: {why}")]);
    }
    let voids = [
        "that life had already ended",
        "they had since reached cover",
        "the game's rules do not count it",
        "the round was over",
    ];
    for (why, code) in voids.into_iter().zip(1..) {
        let recording = one_shot(0, code);
        recording.patch_json("\"own_rules\":false", "\"own_rules\":true ");
        assert_eq!(recording.page(&[]).verdicts(), [format!("hit Bob in the head, but was voided: {why}")]);
    }
    for recording in [one_shot(99, 0), one_shot(0, 99)] {
        assert!(recording.run(&[]).refused().contains("is of no known kind"));
    }
}

#[test]
fn sample_as_it_is_stored_is_shown_whole_and_verify_says_why_it_cannot_be_run() {
    let page = Recording::from_bytes(FORMAT_1).page(&[]);
    let hits = (0..page.rows().len()).filter(|&row| page.outcomes(row)[0] == "hit").count();
    let did_damage = |shot: &Shot| {
        shot.crossings.iter().any(|crossing| matches!(crossing.met, Met::Body { voided: None, .. }))
    };
    let entries = Reader::new(FORMAT_1).unwrap().map(Result::unwrap);
    let recorded_hits =
        entries.filter(|entry| matches!(entry, Entry::Shot(shot) if did_damage(shot))).count();
    assert_eq!((page.rows().len(), hits), (74, recorded_hits));
    assert_eq!(page.verdicts()[0], "hit <b>kite</b> in the neck through 2 cm of wood for 55 damage");
    let notices = page.catalog["notices"].to_string();
    assert!(notices.contains("simulation version 1") && !notices.contains("stands in"), "{notices}");
    assert!(notices.contains("does not say whom the fog of war withheld"), "{notices}");
    assert!(list(&page.shots[0]["facts"]).contains(&serde_json::json!(["Fog of war", "not recorded"])));

    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/samples/format-1.rec");
    let refusal = crate::program::tickshot(["replay", "verify", file]).refused();
    let reason =
        "format-1.rec can be shown, but not re-simulated: tickshot 0.1.0 made it with simulation version 1";
    assert!(refusal.contains(reason), "{refusal}");
}

#[test]
fn sample_is_shown_whole_by_a_release_that_can_neither_run_it_nor_read_its_content() {
    let recording = Recording::from_bytes(FORMAT_1);
    let first = recording.page(&[]);
    recording.patch_json("\"simulation\":1", "\"simulation\":0");
    recording.patch_json("\"drive\"", "\"drove\"");
    recording.patch_json("\"muzzle_mps\"", "\"muzzle_fps\"");
    let later = recording.page(&[]);

    let notices = later.catalog["notices"].to_string();
    assert!(notices.contains("not re-simulated") && notices.contains("stands in"), "{notices}");
    assert_eq!((first.rows().len(), later.rows().len()), (74, 74));
    assert_eq!(later.verdicts()[0], "hit <b>kite</b> in the neck through 2 cm of wood for 55 damage");
    for (row, (shot, exact)) in later.shots.iter().zip(&first.shots).enumerate() {
        // Shot 4 goes through where its target had just died.
        assert_eq!(later.outcomes(row), first.outcomes(row), "shot {row}");
        assert_eq!(list(&shot["crossings"]).len(), list(&exact["crossings"]).len());
        if ["hit", "voided hit"].contains(&later.outcomes(row)[0]) {
            assert_eq!(later.verdicts()[row], first.verdicts()[row]);
            assert!(!list(&shot["bodies"][0]["rewound"]["poses"]).is_empty(), "shot {row}");
        }
    }
}

#[test]
fn damaged_file_is_refused_with_the_flag_that_shows_what_comes_before() {
    let mut bytes = FORMAT_1.to_vec();
    bytes[25_000] ^= 1;
    let whole = Recording::from_bytes(FORMAT_1).page(&["--to-s", "6"]);
    let damaged = Recording::from_bytes(&bytes);
    let run = damaged.run(&[]);
    assert!(run.refused().contains("at byte 23720: its checksum is wrong; --to-s 6 shows what comes before"));
    let page = damaged.page(&["--to-s", "6"]);
    assert_eq!(
        (page.rows().len(), &page.catalog["notices"]),
        (whole.rows().len(), &whole.catalog["notices"])
    );
    // The bullets of these shots had all landed before the damaged part of the file.
    assert_eq!(page.verdicts()[..17], whole.verdicts()[..17]);
}
