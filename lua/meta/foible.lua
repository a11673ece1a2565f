---@meta foible
-- What an editor needs to know of the `foible` module. Values in bodies have types that only Foible checks, so here
-- they are `foible.Value`, which allows every operator.

---@alias foible.Value any
---@alias foible.Ordering "relaxed"|"acquire"|"release"|"acq_rel"|"seq_cst"
---@alias foible.Scope "system"|"device"|"group"
---@alias foible.Space "global"|"constant"|"shared"|"private"|integer
---@alias foible.Body fun(...: foible.Value): ...: foible.Value

---A type of the body language. `T(x)` converts to it, and `S(a, b)` or `S({ field = a })` builds a struct.
---@class foible.Type
---@field name string
---@field bits integer of a number or bool
---@field size integer in bytes
---@field signed boolean
---@field float boolean
---@field element foible.Type of a pointer, array or vector
---@field length integer of a vector or array
---@field min foible.Value the least value; of a float, the most negative finite one
---@field max foible.Value the greatest finite value
---@field inf foible.Value
---@field nan foible.Value
---@overload fun(...: foible.Value): foible.Value

---@class foible.Signature

---A host reference that is not written in Lua.
---@class foible.Reference

---Device code that is not written in Lua. With a signature of its own, a body can call it.
---@class foible.Outside
---@overload fun(...: foible.Value): ...: foible.Value

---What a definition gives. A body can call it.
---@class foible.Quirk
---@field name string
---@overload fun(...: foible.Value): ...: foible.Value

---@alias foible.Device foible.Body|function|foible.Outside|foible.Reference

---Any other key is a range of versions, as in `julia = ">=1.10, <1.12"`; the version comes from `-D julia=1.12.5`.
---@class foible.Guard
---@field backend? string|string[] these back ends, and those that extend them
---@field lacks? string|string[] back ends that lack these types
---@field inexact? string|string[] back ends that cannot give these float guarantees
---@field [string] string|string[]

---@class foible.Definition
---@field sig? foible.Signature a quirk that only throws may leave it out, and then fits any function
---@field host? foible.Body|function|foible.Reference|foible.Outside the reference
---@field device? foible.Device|table<string, foible.Device> the replacement, or one for each back end and a `default`
---@field symbol? string|string[] the names or `*` patterns that it replaces; by default, its name
---@field instruction? string the LLVM instruction or intrinsic that it replaces, which is then its reference
---@field noreturn? boolean replaces only functions that a module marks as never returning
---@field fallback? boolean replaces only functions that neither the module nor another quirk defines
---@field when? foible.Guard where it applies
---@field assume? foible.Body|function a precondition on the arguments, which is checked where the quirk is used
---@field trust? boolean leaves that check out
---@field consistent? boolean claims the host's results, bit for bit
---@field ulp? integer claims results within this many units in the last place
---@field bounds? table<string, foible.Bound> by back end, what `check` decides if the vendor's library is linked
---@field device_only? boolean what q.device_function sets
---@field inline? "always"|"never"
---@field unroll? integer the loop bound for proofs
---@field julia? string|string[]|foible.JuliaMethod the Julia methods that it stands for

---@class foible.Bound
---@field host? foible.Body|function|foible.Reference|foible.Outside the reference
---@field ulp? integer how many floats away from it a result may be
---@field allows? foible.Body|function or else this: tells from a result and the arguments if it is right
---@field assume? foible.Body|function the inputs that the bound covers

---@class foible.JuliaMethod
---@field method string|string[] a function's name, or a whole signature
---@field body? string Julia source, exported in place of `device`
---@field helpers? string Julia source that the body needs, written once
---@field macros? string macros to put before `function`
---@field import? string a module that the method needs
---@field condition? string Julia source that says whether to define the method
---@field lacks? string|string[] it is exported only to back ends that lack these types
---@field why? string a comment for the exported file

---What replaces each intrinsic, `before` a version of LLVM.
---@alias foible.Substitutes table<string, foible.Device|string|integer>

---@class foible.JuliaPackage
---@field extends? string the back end whose package's fields it inherits
---@field omits? string|string[] patterns of the library's quirks, or of their functions, that are not exported
---@field reasons? table<string, string> its own messages, by a quirk's name, a function's, or the library's message
---@field stand_ins? string Julia source that defines what its files expect of it, for `audit`
---@field name? string
---@field table? string its method table; by default `method_table`
---@field consistent? boolean whether its @device_override makes a consistent overlay
---@field gputhrow? string the body of a macro gputhrow(type, reason), if the package has none outside quirks.jl
---@field throw_macro? string what its hand-written quirks throw with, if that is not @gputhrow
---@field lacks? string|string[] modules that it cannot import
---@field local_id? string a Julia expression of `dimension`, which counts from 1; the result counts from 0
---@field group_id? string
---@field group_size? string
---@field group_count? string
---@field barrier? string

---@class foible.Backend
---@field extends? string the back end whose fields it inherits
---@field abstract? boolean it exists only to be extended
---@field triple? string LLVM's target triple
---@field cpu? string
---@field features? string
---@field protocol? string how exceptions reach the host, unless --protocol says otherwise
---@field lacks? string[] types, such as "f64" and "i128"
---@field emulates? string[] the floats that it computes in software, such as "bf16"
---@field inexact? string[] the float guarantees that it cannot give
---@field spaces? table<string, integer> LLVM's number for each address space
---@field local_id? foible.Device from a dimension to the thread's index in its group
---@field group_id? foible.Device
---@field group_size? foible.Device
---@field group_count? foible.Device
---@field barrier? foible.Device
---@field stop? foible.Device|"return" how a thread stops
---@field stops_others? boolean `stop` ends other threads too, so a kernel's thread returns instead
---@field generic? integer|false the address space that can point into the others (default: 0)
---@field avoids? string[] valid IR that its tools get wrong, such as "odd integers" (default for SPIR-V: all)
---@field layout? string LLVM's data layout, for a triple that LLVM has no target for
---@field kernels? "ptx_kernel"|"amdgpu_kernel"|"spir_kernel"|"air" the convention of kernels
---@field convention? "c"|"spir_func" the convention of other functions
---@field formats? string[] which of "ptx", "hsaco", "spv" and "o" it writes
---@field level? integer how hard the code generator optimises, from 0 to 3 (default: 2)
---@field flags? string[] options for LLVM
---@field passes? string a pipeline to run after the optimiser
---@field accepts? string[] patterns of other triples that it takes as its own
---@field provides? string[] patterns of the symbols that the device defines
---@field rejects? string[] patterns of the intrinsics, types and constructs that it cannot have
---@field barriers? string[] patterns of the functions in which a group's threads wait
---@field group_barriers? string[] those of them that do nothing else, and wait for the whole group
---@field modes? string[] patterns of the features on which all the code of an output must agree
---@field inferred? string[] patterns of the attributes that are dropped, since code that is added makes them false
---@field mixes_processors? boolean code for one of its processors can go into an output for another
---@field settings? table<string, table<string, integer|string>> the options that a vendor's library asks a function for
---@field default_settings? table<string, table<string, integer|string>> the answers where `settings` has none
---@field libraries? table<string, string|string[]> the symbols of each vendor library
---@field printf? "printf"|"vprintf" how it prints; `vprintf` takes the values in a buffer
---@field driver? "jit"|"opencl"|"cuda" what `run` launches it with
---@field platform? string a pattern for the name of its OpenCL platform
---@field simulate? table<string, foible.Device|string> what stands in on the CPU for a symbol or for assembly
---@field llvm? integer|"nvvm" whose form of IR it writes, unless --llvm says otherwise
---@field substitutes? foible.Substitutes[]
---@field intrinsics? string[] patterns of all the intrinsics that its tools take
---@field capabilities? string[] patterns of the SPIR-V capabilities and extensions that its drivers have
---@field variables? boolean a program can have variables of its own that it writes (default: true)
---@field module_flags? table<string, integer> the flags of a module that does not set them
---@field scopes? table<foible.Scope, string> LLVM's name for each scope of an atomic
---@field [string] any

---Some bits of an integer in a mailbox.
---@class foible.BitField
---@field field? string its path, such as "thread[0]" (default: the whole mailbox)
---@field shift? integer
---@field bits? integer
---@field from? 0|1 what it counts from

---@class foible.Protocol
---@field layout? foible.Type the mailbox
---@field report foible.Body|function fills the mailbox: (mailbox, site, code, type, reason)
---@field narrow_report? foible.Body|function the same, for a back end that avoids 64-bit atomics
---@field codes? table<string, integer> by exception type
---@field unknown? integer the code of any other type
---@field read? table<string, string|foible.BitField> where the host finds thrown, site, code, type, reason and thread
---@field prints? string a line with {type}, {reason} and {thread}; `report` then returns whether to print it
---@field [string] any

---@class foible
---@field bool foible.Type
---@field i8 foible.Type
---@field i16 foible.Type
---@field i32 foible.Type
---@field i64 foible.Type
---@field i128 foible.Type
---@field u8 foible.Type
---@field u16 foible.Type
---@field u32 foible.Type
---@field u64 foible.Type
---@field u128 foible.Type
---@field f16 foible.Type
---@field f32 foible.Type
---@field f64 foible.Type
---@field bf16 foible.Type
---@field f80 foible.Type x86's `long double`
---@field f128 foible.Type
---@field cstring foible.Type a pointer to constant bytes that end with a zero
---@field never foible.Type the result of a function that does not return
---@field signed foible.Type[] i8 to i128
---@field unsigned foible.Type[] u8 to u128
---@field floats foible.Type[] f16, f32 and f64
---@field always_throws foible.Reference a host function that throws whatever its arguments
---@field definitions table<string, string> what was given with -D
local q = {}

---Replaces a function on devices. It claims nothing, unless `consistent` or `ulp` is set.
---@param name string
---@param def foible.Definition
---@return foible.Quirk
function q.overlay(name, def) end

---An overlay that claims to be consistent with its `host`.
---@param name string
---@param def foible.Definition
---@return foible.Quirk
function q.override(name, def) end

---A function that exists on devices alone: its host side throws, and calls of it are never folded.
---@param name string
---@param def foible.Definition
---@return foible.Quirk
function q.device_function(name, def) end

---Gives `fn`, wrapped so that diagnostics trace what it defines back to each call.
---@generic F: function
---@param name string
---@param fn F
---@return F
function q.macro(name, fn) end

---From here on, a definition replaces an earlier one of the same name, signature and `when`, as it does in the shell.
function q.redefine() end

---Declares an exception type. `like` gives it the codes of another.
---@param name string
---@param def? { like?: string }
---@return string name
function q.exception(name, def) end

---Defines a target.
---@param name string
---@param def foible.Backend
---@return string name
function q.backend(name, def) end

---Describes the Julia package that a back end stands for.
---@param backend string
---@param def foible.JuliaPackage
---@return string backend
function q.julia_package(backend, def) end

---Defines how an exception reaches the host.
---@param name string
---@param def foible.Protocol
---@return string name
function q.protocol(name, def) end

---@class foible.Runtime
---@field symbol? string|string[] patterns, as for a quirk; the name by default
---@field role? "message"|"print"|"failure"|"panic"|"exit"|"catch"|"end_catch"|"rethrow"|"terminate"
---@field writes? integer[] the parameters behind which it writes, from 1
---@field gives? "part"|"new"|"argument" where a pointer that it returns may point
---@field calls? integer it only calls what this parameter names
---@field defined? boolean it is known even where the module has its body
---@field format? boolean it takes a format as `printf` does, just before its variadic arguments or its `va_list`
---@field tables? integer[] the parameters that point to tables of functions which it calls
---@field exits? boolean|integer it then ends the program: always, or unless this parameter is zero
---@field count? integer a parameter that is a number of elements, and may be too great for any memory
---@field too_great? string the function that it then throws through
---@field position? integer a parameter that it checks, and throws over unless it is 0
---@field armed_at? integer the offset, behind its first parameter, of a field that a program sets to have it throw

---Says that a function only builds, prints or frees an exception, so that `apply` may cut it on the way to a throw.
---@param name string
---@param def foible.Runtime
---@return string name
function q.runtime(name, def) end

---@class foible.Model
---@field means foible.Body|function|foible.Reference|foible.Outside the usual result: a body or `q.exact`
---@field ulp? integer the code may give any float that is this near to that
---@field allows? foible.Body|function takes a result and the arguments, and tells whether the code may give it
---@field source? string the document that says so
---@field when? foible.Guard where it holds
---@field processors? string|string[] patterns for the values of `--cpu` that it holds for
---@field sig? foible.Signature of an instruction

---Gives outside code a meaning, for proofs and simulations. It is trusted, and each verdict that uses it names it.
---@param code foible.Outside|string code with a signature, or the name of a float instruction
---@param def foible.Model
---@return foible.Outside code
function q.model(code, def) end

---A signature: the parameters, then each result.
---@param params foible.Type[]
---@param ... foible.Type
---@return foible.Signature
function q.fn(params, ...) end

---A pointer, indexed from 0.
---@param element foible.Type
---@param space? foible.Space
---@return foible.Type
function q.ptr(element, space) end

---An array, for use behind a pointer.
---@param element foible.Type
---@param length integer
---@return foible.Type
function q.array(element, length) end

---A vector of 2 to 64 numbers or bools. Operators go lane by lane, and `v[i]` counts from 0.
---@param lane foible.Type
---@param length integer
---@return foible.Type
function q.vector(lane, length) end

---A table in the device's constant memory, which a body indexes from 0 at run time.
---@param element foible.Type
---@param list foible.Value[]
---@return table<foible.Value, foible.Value>
function q.constant(element, list) end

---A struct, laid out as in C: `q.struct({ { "re", q.f32 }, { "im", q.f32 } })`, or
---`q.struct({ re = q.f32, im = q.f32 })` with the table written in the call.
---@param fields table[]|table<string, foible.Type>
---@return foible.Type
function q.struct(fields) end

---A function of an LLVM module, as the reference or the replacement. The path is relative to the script.
---@param path string
---@param symbol string
---@return foible.Reference
function q.llvm(path, symbol) end

---A function of this machine's libm as the reference.
---@param name string
---@return foible.Reference
function q.libm(name) end

---The real function, such as "log", correctly rounded: as a reference or, with a signature, for a body to call.
---@param name string
---@param sig? foible.Signature
---@return foible.Reference|foible.Outside
function q.exact(name, sig) end

---An intrinsic of LLVM, with or without its type suffix.
---@param name string
---@param sig? foible.Signature
---@return foible.Outside
function q.intrinsic(name, sig) end

---A function that a library on the device defines.
---@param name string
---@param sig? foible.Signature
---@return foible.Outside
function q.extern(name, sig) end

---Inline assembly, with LLVM's constraints.
---@param text string
---@param constraints? string
---@param sig? foible.Signature
---@return foible.Outside
function q.asm(text, constraints, sig) end

---Reports an exception and stops the thread. Both strings are constants.
---@param type string
---@param reason? string
---@return foible.Value
function q.throw(type, reason) end

---The same bits as another type of the same size.
---@param type foible.Type
---@param x foible.Value
---@return foible.Value
function q.bitcast(type, x) end

---The type of an expression, which is not evaluated.
---@param x foible.Value
---@return foible.Type
function q.typeof(x) end

---The pointer to `p[i]` or `p.field`.
---@param place foible.Value
---@return foible.Value
function q.address(place) end

---The quotient, truncated. An integer divisor of zero throws.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value
function q.div(a, b) end

---The remainder, with the sign of `a`; of floats, C's fmod.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value
function q.rem(a, b) end

---Shifts right, copying the top bit.
---@param x foible.Value
---@param count foible.Value
---@return foible.Value
function q.ashr(x, count) end

---Shifts right, bringing in zeros.
---@param x foible.Value
---@param count foible.Value
---@return foible.Value
function q.lshr(x, count) end

---The magnitude. That of T.min wraps.
---@param x foible.Value
---@return foible.Value
function q.abs(x) end

---The square root, correctly rounded.
---@param x foible.Value
---@return foible.Value
function q.sqrt(x) end

---a * b + c, rounded once.
---@param a foible.Value
---@param b foible.Value
---@param c foible.Value
---@return foible.Value
function q.fma(a, b, c) end

---Rounds down.
---@param x foible.Value
---@return foible.Value
function q.floor(x) end

---Rounds up.
---@param x foible.Value
---@return foible.Value
function q.ceil(x) end

---Rounds toward zero.
---@param x foible.Value
---@return foible.Value
function q.trunc(x) end

---Rounds to nearest, ties to even.
---@param x foible.Value
---@return foible.Value
function q.rint(x) end

---Rounds to nearest, ties away from zero.
---@param x foible.Value
---@return foible.Value
function q.round(x) end

---The magnitude of `x` with the sign of `sign`.
---@param x foible.Value
---@param sign foible.Value
---@return foible.Value
function q.copysign(x, sign) end

---The lesser, ignoring a NaN; -0 is less than +0.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value
function q.minnum(a, b) end

---The greater, ignoring a NaN; +0 is greater than -0.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value
function q.maxnum(a, b) end

---The lesser, or NaN if either is; -0 is less than +0.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value
function q.minimum(a, b) end

---The greater, or NaN if either is; +0 is greater than -0.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value
function q.maximum(a, b) end

---The zeros above the highest one; for 0, the width.
---@param x foible.Value
---@return foible.Value
function q.clz(x) end

---The zeros below the lowest one; for 0, the width.
---@param x foible.Value
---@return foible.Value
function q.ctz(x) end

---The number of ones.
---@param x foible.Value
---@return foible.Value
function q.popcount(x) end

---Whether it is NaN.
---@param x foible.Value
---@return boolean
function q.isnan(x) end

---Whether it is infinite.
---@param x foible.Value
---@return boolean
function q.isinf(x) end

---The wrapped sum, and whether it overflowed.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value result
---@return boolean overflowed
function q.add_overflow(a, b) end

---The wrapped difference, and whether it overflowed.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value result
---@return boolean overflowed
function q.sub_overflow(a, b) end

---The wrapped product, and whether it overflowed.
---@param a foible.Value
---@param b foible.Value
---@return foible.Value result
---@return boolean overflowed
function q.mul_overflow(a, b) end

---Reads a number. Atomics are "seq_cst" unless they say otherwise.
---@param pointer foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_load(pointer, ordering, scope) end

---Writes a number.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
function q.atomic_store(pointer, value, ordering, scope) end

---Writes a number, and gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_exchange(pointer, value, ordering, scope) end

---Adds to a number, and gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_add(pointer, value, ordering, scope) end

---Subtracts from a number. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_sub(pointer, value, ordering, scope) end

---Keeps the lesser number, ignoring a NaN. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_min(pointer, value, ordering, scope) end

---Keeps the greater number, ignoring a NaN. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_max(pointer, value, ordering, scope) end

---Clears the bits of an integer that `value` lacks. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_and(pointer, value, ordering, scope) end

---Sets bits of an integer. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_or(pointer, value, ordering, scope) end

---Flips bits of an integer. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_xor(pointer, value, ordering, scope) end

---Writes the complement of `old & value`. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_nand(pointer, value, ordering, scope) end

---Counts an unsigned integer up, and from `value` round to 0. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_inc(pointer, value, ordering, scope) end

---Counts an unsigned integer down, and from 0 or above `value` to `value`. Gives the old one.
---@param pointer foible.Value
---@param value foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_dec(pointer, value, ordering, scope) end

---Writes `desired` if `expected` is there, and gives what was there.
---@param pointer foible.Value
---@param expected foible.Value
---@param desired foible.Value
---@param ordering? foible.Ordering
---@param scope? foible.Scope
---@return foible.Value
function q.atomic_cas(pointer, expected, desired, ordering, scope) end

---A hint for the prover, first in a loop's body. It is proved before it is used, and emits no code.
---@param condition foible.Value
function q.invariant(condition) end

---Orders memory accesses.
---@param ordering? foible.Ordering
---@param scope? foible.Scope
function q.fence(ordering, scope) end

---The thread's index in its group, as a u32, in dimension 0, 1 or 2.
---@param dimension foible.Value
---@return foible.Value
function q.local_id(dimension) end

---The group's index, as a u32, in dimension 0, 1 or 2.
---@param dimension foible.Value
---@return foible.Value
function q.group_id(dimension) end

---The threads in a group, as a u32, in dimension 0, 1 or 2.
---@param dimension foible.Value
---@return foible.Value
function q.group_size(dimension) end

---The number of groups, as a u32, in dimension 0, 1 or 2.
---@param dimension foible.Value
---@return foible.Value
function q.group_count(dimension) end

---The thread's index in the whole launch, as a u64, with x varying fastest.
---@return foible.Value
function q.thread_index() end

---Waits for all the threads of the group.
function q.barrier() end

return q
