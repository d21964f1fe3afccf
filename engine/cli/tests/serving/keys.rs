//! `keygen` and `token`.

use std::fs;

use tickshot::Token;

use super::process::{Process, TestDir};
use super::test_client::TestClient;
use crate::program::{Run, tickshot};

fn token(key: &str, server: &str, out: &str) -> Run {
    tickshot(["token", "--key-file", key, "--server", server, "--client-id", "7", "--out", out])
}

#[test]
fn key_is_private_and_is_never_replaced_without_force() {
    let dir = TestDir::new(20);
    let file = dir.file("key");
    tickshot(["keygen", "--out", &file]).done();
    let first = fs::read(&file).unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&file).unwrap()) & 0o777, 0o600);
    assert!(tickshot(["keygen", "--out", &file]).refused().contains("--force"));
    assert!(token(&file, "127.0.0.1:9", &file).refused().contains("--force"));
    assert_eq!(fs::read(&file).unwrap(), first);
    tickshot(["keygen", "--force", "--out", &file]).done();
    assert_ne!(fs::read(&file).unwrap(), first);
}

#[test]
fn user_data_that_does_not_fit_in_a_token_is_refused() {
    let file = TestDir::new(20);
    let mint = |bytes: usize| {
        let line =
            format!("token --insecure --server 127.0.0.1:9 --client-id 7 --user-data {}", "x".repeat(bytes));
        tickshot(line.split(' ').chain(["--out", &file.file("token")]))
    };
    assert!(mint(257).refused().contains("257 bytes, over the 256"));
    mint(256).done();
}

#[test]
fn token_lets_a_client_of_the_library_join() {
    let dir = TestDir::new(20);
    let key = dir.file("key");
    let file = dir.file("token");
    tickshot(["keygen", "--out", &key]).done();
    let (_server, address) = Process::serve(&dir, "127.0.0.1", "--tracy off --key-file @key");
    assert!(token(&key, "127.0.0.1:0", &file).refused().contains("no client can connect"));
    // The second token replaces the first.
    token(&key, "127.0.0.1:9", &file).done();
    token(&key, &address.to_string(), &file).done();
    let bytes = fs::read(&file).unwrap();
    assert_eq!((bytes.len(), &bytes[..13]), (2_048, &b"NETCODE 1.02\0"[..]));
    TestClient::playing(&dir, Token::from_bytes(&bytes).unwrap(), "");
}
