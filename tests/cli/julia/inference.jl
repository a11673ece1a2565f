# Included after an exported file, in the audit's process, whose compiler it borrows. It fails to load unless inference
# through the table folds what it may, and only that.
let audit = isdefined(Main, :FoibleAudit) ? Main.FoibleAudit : Base.loaded_modules[Base.PkgId("FoibleAudit")]
    Core.eval(@__MODULE__, quote
        # The loop keeps constant propagation from doing the work: only running the host's code gives the sum.
        Base.@assume_effects :terminates_locally function total(range, count)
            sum = 0
            for i in 1:count
                checkbounds(range, i)
                sum += first(range) + i - 1
            end
            return sum
        end
        bounds_checked() = Val(total(11:20, 4))
        compared() = Val(0.3f0 < 1 // 3)
        on_device() = Val(linear_thread_index())
        @device_function seven() = Base.inferencebarrier(7)::Int
        own_device_function() = Val(seven())
    end)
    audit.HAS_CLAIMS || return # Julia 1.10 folds through no overlay
    inferred(name; folds = true) =
        Base.infer_return_type(invokelatest(getglobal, @__MODULE__, name), (); interp = audit.Device(method_table; folds))
    isconcretetype(inferred(:bounds_checked; folds = false)) && error("the sum is known without folding an overlay")
    inferred(:bounds_checked) === Val{50} || error("a bounds-checked call was not folded: $(inferred(:bounds_checked))")
    inferred(:compared) === Val{true} || error("a comparison with a rational was not folded")
    for name in (:on_device, :own_device_function)
        T = inferred(name)
        T !== Union{} && !isconcretetype(T) || error("a device function was folded to $T")
    end
end
