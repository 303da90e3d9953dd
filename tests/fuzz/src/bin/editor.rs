#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    irlens_fuzz::mutation::mutate_input(data, size, max_size, seed)
});

fuzz_target!(|text: &[u8]| irlens_fuzz::editor::fuzz_editor(text));
