//! Any bytes as a saved request or list of tools.
#![no_main]

libfuzzer_sys::fuzz_target!(|saved: &[u8]| {
    if let Ok(inventory) = declaration_cost::Inventory::read(saved) {
        inventory.measure();
    }
});
