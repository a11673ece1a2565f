-- flags: --limit seconds=1
-- expect anywhere: error[limit] processor time
load("return " .. ("a and "):rep(2000000) .. "a")
