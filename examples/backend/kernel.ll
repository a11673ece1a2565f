; A kernel that needs what the back end lacks: a 128-bit division, and an exact frem. It also calls a checked addition.
declare i32 @checked_add_i32_i32(i32, i32)

define void @step(i64 %i, ptr %wide, ptr %angles, ptr %counts) {
  %at = getelementptr i128, ptr %wide, i64 %i
  %x = load i128, ptr %at
  %tenth = sdiv i128 %x, 10
  store i128 %tenth, ptr %at

  %angle_at = getelementptr float, ptr %angles, i64 %i
  %angle = load float, ptr %angle_at
  %turned = frem float %angle, 360.0
  store float %turned, ptr %angle_at

  %count_at = getelementptr i32, ptr %counts, i64 %i
  %count = load i32, ptr %count_at
  %next = call i32 @checked_add_i32_i32(i32 %count, i32 1)
  store i32 %next, ptr %count_at
  ret void
}
