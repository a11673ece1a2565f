// run: --each k --threads 3 --arg i32[]=0,4,100
// expect: 6,28,5356
use std::hint::black_box;

#[no_mangle]
pub unsafe extern "C" fn k(i: isize, p: *mut i32) {
    let p = &mut *p.offset(i);
    let (mut all, mut text) = (Vec::new(), String::new());
    for n in 0..*p {
        all.push(n);
        text.push_str("abc");
    }
    let (five, zeros) = (black_box(Box::new(5)), black_box(vec![0u8; *p as usize]));
    let refused = black_box(Vec::<u8>::new()).try_reserve(black_box(1 << 60)).is_err();
    let blank = zeros.iter().filter(|&&byte| byte == 0).count();
    *p = all.iter().sum::<i32>() + *five + blank as i32 + black_box(text).len() as i32 + refused as i32;
}
