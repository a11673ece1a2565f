# julia copy.jl PACKAGE FOLDER: makes FOLDER a project like the active one, but with its own copy of PACKAGE, in
# FOLDER/PACKAGE.
using TOML

package, folder = ARGS
source = Base.find_package(package)
isnothing(source) && error("$package is not in the project $(Base.active_project())")
# A link would lead a change to the copy back into the original.
cp(dirname(dirname(source)), joinpath(mkpath(folder), package); follow_symlinks = true)

project = Base.active_project()
cp(project, joinpath(folder, "Project.toml"); follow_symlinks = true)
for name in Base.preferences_names
    preferences = joinpath(dirname(project), name)
    isfile(preferences) && cp(preferences, joinpath(folder, name); follow_symlinks = true)
end

manifest_path = Base.project_file_manifest_path(project)
manifest = TOML.parsefile(manifest_path)
for entry in Iterators.flatten(values(manifest["deps"]))
    haskey(entry, "path") && (entry["path"] = abspath(dirname(manifest_path), entry["path"]))
end
only(manifest["deps"][package])["path"] = abspath(folder, package)
open(file -> TOML.print(file, manifest), joinpath(folder, "Manifest.toml"), "w")
