define i64 @next(i64 %x) {
  %r = add nuw i64 %x, 1
  ret i64 %r
}
