// On two threads, heavy() does three times the work of light().
use std::ptr::{read_volatile, write_volatile};

const UNIT: u32 = 200_000;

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
fn heavy() -> u32 {
    spin(3 * UNIT) ^ 1
}

#[inline(never)]
fn light() -> u32 {
    spin(UNIT) ^ 2
}

#[inline(never)]
fn work() -> u32 {
    (0..150).fold(0, |sum, _| sum ^ heavy() ^ light())
}

fn main() {
    let thread = std::thread::spawn(work);
    assert_eq!(work(), thread.join().unwrap());
}
