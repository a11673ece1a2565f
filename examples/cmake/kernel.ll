; As a front end would emit it for the host: a[i] = average(a[i], b[i]).
declare i32 @average_u32(i32, i32)

define void @blend(i64 %i, ptr %a, ptr %b) {
  %a.i = getelementptr i32, ptr %a, i64 %i
  %b.i = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %a.i
  %y = load i32, ptr %b.i
  %mean = call i32 @average_u32(i32 %x, i32 %y)
  store i32 %mean, ptr %a.i
  ret void
}
