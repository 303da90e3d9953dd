//! The server's memory usage does not grow. Each step is large, so that leaking its text would exceed the allocator's
//! noise. The benchmark runs many more and smaller steps.

use irlens_tests::fixture::DRAIN;
use irlens_tests::lsp::Client;

const STEP_BYTES: usize = 32 << 10;
const ITERATION_COUNT: usize = 420;

fn get_resident_bytes(client: &Client) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
}

/// Compares minima, because a leak raises the minimum and a delayed release of memory does not.
fn assert_no_leak(mut client: Client, mut step: impl FnMut(&mut Client, String)) {
    let resident: Vec<usize> = (0..ITERATION_COUNT)
        .map(|number| {
            step(&mut client, format!("declare void @f{number}.{}()\n", "x".repeat(STEP_BYTES)));
            get_resident_bytes(&client)
        })
        .collect();
    let get_minimum = |start: usize| *resident[start..start + ITERATION_COUNT / 6].iter().min().unwrap();
    let (early, late) = (get_minimum(ITERATION_COUNT / 6), get_minimum(ITERATION_COUNT * 5 / 6));
    let leak_bytes = STEP_BYTES * ITERATION_COUNT * 4 / 6;
    assert!(late < early + leak_bytes / 2, "from {early} to {late} bytes");
}

#[test]
fn edits_do_not_leak() {
    let mut client = Client::start();
    client.open_document(DRAIN);
    assert_no_leak(client, |client, item| {
        client.edit_document(DRAIN.len()..client.text.len(), &item);
        client.wait_for_diagnostics();
    });
}

#[test]
fn opening_and_closing_do_not_leak() {
    assert_no_leak(Client::start(), |client, item| {
        client.open_document(&(item + DRAIN));
        client.wait_for_diagnostics();
        client.close_document();
    });
}
