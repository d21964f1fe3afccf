//! Tests of files that are old, too new, truncated or corrupt, and of a full disk.

use tickshot::recording::{Met, pack_chunks, unpack_chunks};

use super::*;

/// Nine seconds on [`small_map`] under rollback. Never regenerate this sample, because users have files like it.
pub(super) const FORMAT_1: &[u8] = include_bytes!("../../samples/format-1.rec");

/// Returns the sample with part of its JSON replaced by text of the same length.
fn edited(old: &str, new: &str) -> Vec<u8> {
    let mut unpacked = unpack_chunks(FORMAT_1).unwrap();
    let at = unpacked.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    unpacked[at..at + old.len()].copy_from_slice(new.as_bytes());
    pack_chunks(&unpacked)
}

#[test]
fn sample_of_format_1_opens_whole() {
    let mut reader = Reader::new(FORMAT_1).unwrap();
    let header = reader.header();
    let scenery = reader.scenery();
    assert_eq!((&*header.map_name, &*header.rules, header.rewind_cap_ms), ("field", "deathmatch", Some(400)));
    assert_eq!(header.surfaces, ["earth", "steel", "wood"]);
    assert_eq!((scenery.fixed.triangles.len(), scenery.movers[0].mesh.triangles.len()), (36, 12));
    assert_eq!(
        (scenery.movers[0].travel, scenery.spawns[2].position),
        (Vec3::Z * 2.0, Vec3::new(12.0, 0.0, -7.0))
    );
    // A release that changes these structs must still read this JSON, or old matches lose their own hitboxes.
    assert_eq!(reader.settings().unwrap().drive.mode, Drive::Rollback);
    assert_eq!(reader.content().unwrap().rig.limbs.len(), header.limbs.len());
    let map = scenery.build(&header.surfaces).unwrap();
    assert_eq!(reader.content().unwrap().surface_blocks(&map), [tickshot::Blocks::ALL; 3]);

    let mut names = Vec::new();
    let mut states = 0;
    let mut fired = 0;
    let mut hits = Vec::new();
    let mut deaths = 0;
    for entry in &mut reader {
        match entry.unwrap() {
            Entry::Joined { name, .. } => names.push(name),
            Entry::State(_) => states += 1,
            Entry::Died { .. } => deaths += 1,
            Entry::Shot(shot) => {
                fired += usize::from(shot.refusal.is_none());
                for crossing in &shot.crossings {
                    if let Met::Body { damage, voided: None, .. } = crossing.met {
                        hits.push(damage);
                    }
                }
            }
            _ => {}
        }
    }
    assert_eq!(names, ["wren", "<b>kite</b>", "鶴"]);
    // These are the counts that the server and its clients saw when the sample was recorded.
    assert_eq!((reader.ticks(), states, reader.is_truncated()), (1..1_146, 144, false));
    assert_eq!((fired, hits.len(), hits.iter().sum(), deaths), (60, 31, 1_400_u16, 14));
}

#[test]
fn sample_of_format_1_is_refused_for_replay_with_both_simulation_versions() {
    let expected = format!(
        "can be shown, but not re-simulated: tickshot 0.1.0 made it with simulation version 1, and this is version {}",
        tickshot::recording::SIMULATION
    );
    assert_eq!(replay(FORMAT_1).err().unwrap().to_string(), expected);
}

#[test]
fn event_log_is_readable_with_another_simulation_version_or_unknown_content() {
    let older = edited("\"simulation\":1", "\"simulation\":0");
    let message = replay(&older).err().unwrap().to_string();
    assert!(message.starts_with("can be shown, but not re-simulated: tickshot 0.1.0 made it"), "{message}");
    let unknown_content = edited("\"muzzle_mps\"", "\"muzzle_fps\"");
    assert!(matches!(Reader::new(&unknown_content[..]).unwrap().content(), Err(ReadError::Unusable { .. })));
    assert!(entries(&older) == entries(FORMAT_1) && entries(&unknown_content) == entries(FORMAT_1));
}

#[test]
fn newer_empty_and_foreign_files_each_say_what_they_are() {
    let message = |file: &[u8]| Reader::new(file).err().unwrap().to_string();
    let mut newer = FORMAT_1.to_vec();
    newer[12] = 200;
    assert!(message(&newer).starts_with("has format version 200, and this release reads up to"));
    assert!(message(b"").starts_with("is cut off after 0 bytes"));
    assert_eq!(message(b"v 0 0 0\n"), "is not a tickshot recording");
    let without_players = edited("\"max_players\":3", "\"max_players\":0");
    assert!(message(&without_players).ends_with("from 1 to 254 players"));
}

#[test]
fn truncated_file_is_readable_up_to_the_truncation() {
    let mut ticks_before = 0;
    let whole = entries(FORMAT_1);
    for len in (0..FORMAT_1.len()).step_by(397).chain([FORMAT_1.len() - 1]) {
        let Ok(mut reader) = Reader::new(&FORMAT_1[..len]) else {
            assert!(
                matches!(Reader::new(&FORMAT_1[..len]), Err(ReadError::Incomplete { .. }))
                    && ticks_before == 0
            );
            continue;
        };
        let mut other_entries =
            (&mut reader).map(Result::unwrap).filter(|entry| !matches!(entry, Entry::Shot(_)));
        assert!(other_entries.all(|entry| whole.contains(&entry)) && reader.is_truncated());
        assert!((ticks_before..=ticks_before + 128).contains(&reader.ticks().count()));
        ticks_before = reader.ticks().count();
    }
    assert_eq!(ticks_before, 1_145);
}

#[test]
fn any_flipped_bit_is_reported_at_or_before_its_offset() {
    for at in (16..FORMAT_1.len()).step_by(211).chain(16..45) {
        let mut file = FORMAT_1.to_vec();
        file[at] ^= 1 << (at % 8);
        let error = Reader::new(&file[..])
            .and_then(|mut opened| opened.try_for_each(|entry| entry.map(drop)))
            .unwrap_err();
        assert!(matches!(error, ReadError::Damaged { offset, .. } if offset <= at as u64), "{at}: {error}");
    }
}

#[test]
fn trailing_zeros_are_truncation_and_zeros_elsewhere_are_corruption() {
    let read = |file: &[u8]| {
        let mut reader = Reader::new(file)?;
        reader.try_for_each(|entry| entry.map(drop))?;
        Ok::<_, ReadError>((reader.ticks(), reader.is_truncated()))
    };
    // A chunk starts at byte 19,997, so the zeros begin before its header, inside it, and after it.
    for at in [19_997, 20_000, 20_100] {
        let mut file = FORMAT_1.to_vec();
        file[at..at + 4_096].fill(0);
        assert!(matches!(read(&file), Err(ReadError::Damaged { offset: 19_997, .. })), "{at}");
        file[at..].fill(0);
        assert_eq!(read(&file).unwrap(), (read(&FORMAT_1[..at]).unwrap().0, true));
    }
    let mut file = FORMAT_1.to_vec();
    file[FORMAT_1.len() - 2] ^= 4;
    assert!(matches!(read(&file), Err(ReadError::Damaged { .. })));
}

#[test]
fn corrupt_rows_and_checkpoints_with_valid_checksums_never_panic() {
    let mut test_match = TestMatch::empty(small_map(Drive::Rollback));
    test_match.join_three_players();
    test_match.harness.run(1.95, firefight);
    let recording = test_match.start_recording();
    test_match.harness.run(0.3, firefight);
    let unpacked = unpack_chunks(&test_match.stop_recording(recording)).unwrap();
    let mut random = tickshot_sim::random::Random::new(1);
    let skip =
        |at: usize| at + 13 + u32::from_le_bytes(unpacked[at + 9..at + 13].try_into().unwrap()) as usize;
    let map_start = skip(skip(skip(0)));
    let mut noticed = 0;
    for _ in 0..100 {
        let mut altered = unpacked.clone();
        for _ in 0..3 {
            altered[map_start + random.below(unpacked.len() - map_start)] = random.bits() as u8;
        }
        let file = pack_chunks(&altered);
        let is_readable = Reader::new(&file[..]).is_ok_and(|mut opened| opened.all(|entry| entry.is_ok()));
        let verification = replay(&file).and_then(|mut opened| opened.verify());
        if let Ok(mut demo) = Demo::new(io::Cursor::new(file.clone()), None) {
            demo.follow(Some(tickshot::PlayerId(0)));
            demo.update(Duration::from_secs(1));
        }
        noticed +=
            usize::from(!is_readable || !verification.is_ok_and(|result| result.diverged_at.is_none()));
    }
    assert!(noticed > 50, "{noticed}");
}

#[test]
fn full_disk_is_reported_once_and_leaves_the_match_running_and_the_file_valid() {
    let mut test_match = TestMatch::empty(small_map(Drive::Buffered));
    let ActiveRecording(disk, progress) = test_match.start_recording_to(MemoryFile::new(40_000));
    test_match.join_three_players();
    test_match.harness.run(12.0, firefight);
    assert_eq!(test_match.harness.sim.server_stats().players, 3);
    test_match.harness.sim.record(None);
    assert!(progress.wait(TIMEOUT));
    assert_eq!(progress.take_fault().map(|error| error.kind()), Some(io::ErrorKind::StorageFull));
    assert!(progress.take_fault().is_none());
    let verification = verify(&disk.bytes());
    assert_eq!((verification.diverged_at, verification.truncated), (None, true));
    assert!(
        progress.ticks() > 128 && (progress.ticks()..=progress.ticks() + 64).contains(&verification.ticks)
    );
}

#[test]
fn file_holds_no_address_and_is_replaced_only_when_asked_and_not_in_use() {
    let mut setup = small_map(Drive::Buffered);
    setup.simulation.settings.server.bind = "203.0.113.7:4711".parse().unwrap();
    setup.simulation.settings.server.public_addresses = vec!["198.51.100.9:4712".parse().unwrap()];
    let test_match = TestMatch::empty(setup);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.rec");
    let (settings, map, content) = test_match.recorder_args();
    let create =
        |overwrite| Recorder::create(&path, overwrite, settings, map, content).map_err(|error| error.kind());

    std::fs::write(&path, vec![7; 1 << 20]).unwrap();
    assert_eq!(create(false).err(), Some(io::ErrorKind::AlreadyExists));
    assert_eq!(std::fs::read(&path).unwrap(), vec![7; 1 << 20]);
    let (recorder, progress) = create(true).unwrap();
    assert_eq!(create(true).err(), Some(io::ErrorKind::ResourceBusy));
    drop(recorder);
    assert!(progress.wait(TIMEOUT));

    let file = std::fs::read(&path).unwrap();
    assert_eq!((verify(&file).ticks, file.len() as u64), (0, progress.bytes()));
    let text = String::from_utf8_lossy(&unpack_chunks(&file).unwrap()).into_owned();
    assert!(text.contains("\"cap_ms\":400") && !text.contains("203.0.113") && !text.contains("198.51.100"));
}
