// On two threads, heavy() does three times the work of light().
use std::ptr::{read_volatile, write_volatile};

#[inline(never)]
fn spin(count: u32) -> u32 {
    let mut state = count;
    for _ in 0..count {
        let next = unsafe { read_volatile(&state) }.wrapping_mul(1664525);
        unsafe { write_volatile(&mut state, next.wrapping_add(1013904223)) };
    }
    state
}

#[inline(never)]
fn heavy(unit: u32) -> u32 {
    spin(3 * unit) ^ 1
}

#[inline(never)]
fn light(unit: u32) -> u32 {
    spin(unit) ^ 2
}

#[inline(never)]
fn work() -> u32 {
    // Rounds of one length can keep step with the sampling clock, which skews the split.
    (0..60).fold(0, |sum, round| {
        let unit = 250_000 + (sum ^ round) % 500_000;
        sum ^ heavy(unit) ^ light(unit)
    })
}

fn main() {
    let thread = std::thread::spawn(work);
    assert_eq!(work(), thread.join().unwrap());
}
