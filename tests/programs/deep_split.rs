// Under 50 frames of 400 bytes, heavy() does three times the work of light().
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
fn descend(depth: usize) -> u32 {
    let mut frame = [0u8; 400];
    unsafe { write_volatile(&mut frame[depth], 1) };
    let sum = if depth > 1 {
        descend(depth - 1)
    } else {
        // Rounds of one length can keep step with the sampling clock, which skews the split.
        let mut sum = 0;
        for round in 0..120 {
            let unit = 250_000 + (sum ^ round) % 500_000;
            sum ^= heavy(unit) ^ light(unit);
        }
        sum
    };
    sum + u32::from(unsafe { read_volatile(&frame[depth]) })
}

fn main() {
    println!("{}", descend(50));
}
