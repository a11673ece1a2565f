FOIBLE ?= foible
OUT ?= out
FLAGS = --cache $(OUT)/cache

all: $(OUT)/quirks.cuda.bc $(OUT)/quirks.amdgpu.bc

# Foible leaves an unchanged output alone, and Make goes by times, so the rule touches it.
$(OUT)/quirks.%.bc: quirks.lua | $(OUT)
	$(FOIBLE) lower $< -b $* -o $@ --depfile $@.d $(FLAGS)
	@touch $@

check: | $(OUT)
	$(FOIBLE) check quirks.lua --require proved --junit $(OUT)/proofs.xml $(FLAGS)

$(OUT):
	mkdir -p $@

# The depfiles list the scripts that were required. The empty rule lets one of those be deleted.
-include $(wildcard $(OUT)/*.d)
%.lua: ;

.PHONY: all check
