//! Each kernel maps input[i] to out[i], or panics.
#![no_std]

#[cfg(standalone)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    extern "C" {
        fn abort() -> !;
    }
    unsafe { abort() }
}

macro_rules! kernel {
    ($name:ident, |$x:ident| $body:expr) => {
        #[no_mangle]
        pub unsafe extern "C" fn $name(i: usize, input: *const i32, out: *mut i32) {
            let $x = *input.add(i);
            *out.add(i) = $body;
        }
    };
}

kernel!(arithmetic, |x| 1000 / x + x % (x - 3) + (1 << (x & 63)) - -x);
kernel!(unwraps, |x| {
    let small = u8::try_from(x).unwrap();
    let half = small.checked_sub(2).expect("at least two");
    i32::from(core::num::NonZeroU8::new(half).unwrap().get())
});
kernel!(slices, |x| {
    let mut values = [1, 2, 3, 4, 5, 6];
    let (from, to) = ((x & 3) as usize, (x >> 2 & 7) as usize);
    values[..2].copy_from_slice(&[7, 8, 9][..(x as usize % 7).clamp(2, 3)]);
    values[from..to].iter().map(|v| v * 2).sum()
});
kernel!(messages, |x| match x % 5 {
    0 => panic!("a multiple of five"),
    1 => panic!("{x} is one over {:>8}", x - 1),
    2 => unreachable!(),
    3 => {
        assert!(x > 10);
        x
    }
    _ => x / 5,
});

#[inline(never)]
fn digit(x: i32) -> Result<(i32, bool), u8> {
    assert_ne!(x, 4);
    if (0..10).contains(&x) { Ok((x * x, x > 5)) } else { Err(1) }
}
kernel!(results, |x| digit(x).map_or(-1, |(square, large)| square + large as i32));
kernel!(floats, |x| (x as f32 * 1e5) as i32 / 4 + (x as f32 % 2.5) as u8 as i32 + (x as f32).max(1.0) as i16 as i32);
kernel!(powers, |x| (x % 50).pow(6) / 2 + x.saturating_mul(100_000) / 4 + x.unsigned_abs().ilog2() as i32);
kernel!(wide, |x| ((x as i128 * 0x1234_5678_9abc_def0_1234_5678_9 / (x as i128 - 7)) >> 40) as i32);
