define i64 @next(i64 %x) {
  %r = add nuw i64 %x, 1
  ret i64 %r
}

define i64 @next_or_trap(i64 %x) {
  %r = add i64 %x, 1
  %no = udiv i64 1, %r
  br label %head
head:
  %i = phi i64 [ 0, %0 ], [ %j, %head ]
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %r
  br i1 %more, label %head, label %end
end:
  ret i64 %j
}
