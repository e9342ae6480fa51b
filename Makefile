# Each target installs the system packages that it lacks. Plain cargo works after any of them.

CASE ?= vortex-street

TARGET := $(or $(CARGO_TARGET_DIR),target)
READERS := $(TARGET)/venv-readers
LINTERS := $(TARGET)/venv-linters

GPU = $(shell nvidia-smi -L 2>/dev/null | grep '^GPU')
# The places where cust's build script looks.
CUDA_ROOTS = $(subst :, ,$(CUDA_LIBRARY_PATH)) /opt/cuda /usr/local/cuda /usr/local/cuda-*
TOOLKIT = $(wildcard $(foreach root,$(CUDA_ROOTS),$(root)/lib64 $(root)/targets/x86_64-linux/include/cuda.h))
NO_TOOLKIT = no CUDA toolkit was found: install one, or set CUDA_LIBRARY_PATH to its folder

.PHONY: run test test-mpi test-gpu test-readers test-install lint lint-python system
.NOTPARALLEL:

run: system
	$(if $(GPU),$(if $(TOOLKIT),,@echo "Running on the CPU. There is a GPU, but $(NO_TOOLKIT)."))
	cargo run --release -p rollwave $(and $(GPU),$(TOOLKIT),--features cuda) -- run "$(CASE)"

# Tests keep out of the user's cache.
test test-mpi test-gpu test-readers: export ROLLWAVE_CACHE = $(abspath $(TARGET))/tmp/cache

test: system
	cargo test --workspace

test-mpi: system
	@scripts/install-missing mpi libclang
	cargo test -p rollwave --features mpi --test ranks -- --test-threads=1

test-gpu: system
	$(if $(GPU),,$(error These tests need an NVIDIA GPU, and nvidia-smi lists none))
	$(if $(TOOLKIT),,$(error There is a GPU, but $(NO_TOOLKIT)))
	cargo test -p rollwave --features cuda --test gpu -- --ignored --test-threads=1
	@scripts/install-missing mpi libclang
	cargo test -p rollwave --features cuda,mpi --test ranks -- --ignored ranks_that_share_a_gpu

test-readers: system $(READERS)/installed
	cargo build -p rollwave
	ROLLWAVE="$(TARGET)/debug/rollwave" "$(READERS)/bin/pytest" tests/readers

test-install: system
	scripts/check-install

lint: system lint-python
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps

lint-python: TYPED = $(shell git ls-files '*.py' ':!:tests/')
lint-python: $(LINTERS)/installed
	"$(LINTERS)/bin/ruff" check
	"$(LINTERS)/bin/ruff" format --check
	$(if $(TYPED),"$(LINTERS)/bin/mypy" $(TYPED))

system:
	@scripts/install-missing c++ pkg-config hdf5

$(READERS)/installed: tests/readers/requirements.txt
$(LINTERS)/installed: scripts/lint-requirements.txt
$(READERS)/installed $(LINTERS)/installed:
	@scripts/install-missing python
	python3 -m venv "$(@D)"
	"$(@D)/bin/pip" install --quiet --requirement $^
	@touch "$@"
