#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    irlens_fuzz::mutation::mutate_input(data, size, max_size, seed)
});

// Invalid IR is checked but not kept in the corpus: its mutations would displace those that reach a transform.
fuzz_target!(|text: &[u8]| -> Corpus {
    if irlens_fuzz::module::fuzz_module(text) { Corpus::Keep } else { Corpus::Reject }
});
