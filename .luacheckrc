std = "lua54"
max_line_length = 120
exclude_files = { "build*/", ".tools/" }

-- Annotations declare functions without using their parameters.
files["lua/meta/"] = { unused_args = false }
-- These hold mistakes on purpose.
files["tests/cases/"] = { only = { "011" } }
files["tests/cli/"] = { max_string_line_length = false, max_code_line_length = 140 }
