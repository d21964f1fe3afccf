//! The error messages that the program gives when it cannot start.

use crate::play;

fn startup_error(args: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("note.txt"), "hello").unwrap();
    let output = play().args(args.split(' ')).current_dir(&folder).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn missing_display_gives_a_one_line_error() {
    let stderr = startup_error("--bots 0");
    assert!(stderr.starts_with("error: there is no display") && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn errors_name_the_bad_input() {
    for (args, cause) in [
        ("--map nowhere.glb", "nowhere.glb"),
        ("--config note.txt", "note.txt"),
        ("--token note.txt", "note.txt"),
        ("--demo note.txt", "note.txt is not a tickshot recording"),
        ("--demo nowhere.rec", "nowhere.rec cannot be read"),
        ("--demo note.txt --map builtin", "cannot be used with"),
        ("--token note.txt --spectate", "cannot be used with"),
        ("--bots 254", "254"),
        ("--skill NaN", "from 0 to 1"),
        ("--size 0x0", "1280x720"),
        ("--token note.txt --bots 3", "cannot be used with"),
        ("--key-file note.txt", "--connect"),
    ] {
        let stderr = startup_error(args);
        assert!(stderr.contains(cause) && !stderr.contains("display"), "{args}: {stderr}");
    }
}
