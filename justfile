driver := "crates/ab-harness/src/runner/executor/harbor/driver.py"

# List the recipes.
default:
    @just --list

# The tests that need only Rust.
test:
    cargo test --workspace

# Install the pinned hosts and Harbor outside the checkout, and run the tests that need them, Chromium or DuckDB.
test-hosts:
    cargo fetch --locked
    hosts=$(scripts/install-hosts) && harbor=$(scripts/install-harbor) && scripts/isolated PATH="$hosts:$harbor:$PATH" cargo test --workspace -- --ignored

# Formatting, lints, documentation, and the libraries without their optional features.
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets -- --deny warnings
    cargo clippy --no-default-features -p toolgauge-report -p toolgauge-declaration-cost -p toolgauge-ab-harness -- --deny warnings
    RUSTDOCFLAGS='--deny warnings' cargo doc --workspace --no-deps
    shellcheck .ci/run scripts/install-harbor scripts/install-hosts scripts/isolated
    biome ci --error-on-warnings
    ruff format --check --no-cache --config scripts/ruff.toml scripts {{ driver }}
    ruff check --no-cache --config scripts/ruff.toml scripts {{ driver }}
    mypy --strict --cache-dir target/mypy --exclude sandboxes.py scripts
    harbor=$(scripts/install-harbor) && mypy --strict --cache-dir target/mypy --config-file scripts/mypy.ini --python-executable "$harbor/../venv/bin/python" scripts/sandboxes.py {{ driver }}

# The benchmarks. TOOLGAUGE_BENCH_LOGS names a folder of your own logs to use.
bench *arguments:
    cargo bench {{ arguments }}

# Write the built-in price table again, from genai-prices and the pinned Pi.
prices:
    hosts=$(scripts/install-hosts) && scripts/price_table.py "${hosts%%/.bin*}/@earendil-works/pi-ai"

# Write the sample logs again.
samples:
    cargo run -p toolgauge-log-builder --example samples -- testdata

# A Python wheel of the three programs, in target/wheels. It needs maturin.
wheel:
    maturin build --release --locked --manifest-path bins/Cargo.toml --bindings bin
