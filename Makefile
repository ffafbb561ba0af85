GO ?= go
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)
APIDIFF_VERSION := v0.0.0-20261211212107-2c960c75c82f
APIDIFF := bin/tools/apidiff-$(APIDIFF_VERSION)

# The released commits, whose programs and ledgers `make compat` holds the tree to.
RELEASES := eca896b
BUILT_RELEASES := $(RELEASES:%=bin/releases/%)

# Where `make install` puts things. Not every shell expands the ~ in PREFIX=~/x.
PREFIX ?= $(HOME)/.local
HOME_PREFIX = $(patsubst ~/%,$(HOME)/%,$(PREFIX))
INSTALLED = $(DESTDIR)$(HOME_PREFIX)
PROGRAMS = $(addsuffix $(shell $(GO) env GOEXE),platod plato plato-tui)
COMPLETIONS := bash:bash-completion/completions/plato zsh:zsh/site-functions/_plato fish:fish/vendor_completions.d/plato.fish

# Without a VERSION, such as 1.2.3, the binaries go by git's tag, else by cmd/internal/version.
STAMP = $(if $(VERSION),-ldflags "-X plato/cmd/internal/version.stamped=$(VERSION:v%=%)")
# Go fails a build in a checkout that git refuses to read, such as another user's.
ifeq ($(shell git rev-parse --git-dir 2>/dev/null),)
export GOFLAGS := $(shell $(GO) env GOFLAGS) -buildvcs=false
endif
DIST = dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
CROSS_PLATFORMS ?= darwin/arm64 windows/amd64

# What `make tools` installs. The clients' tests and linters find it first, and otherwise use what is on PATH.
CLIENT_TOOLS := nodejs=26.10.0 nvim=0.12.2 selene=0.29.0 lua-language-server=3.17.1
CLIENT_TOOLS_DIR := $(CURDIR)/bin/tools/clients
export PATH := $(CLIENT_TOOLS_DIR)/bin:$(PATH)
# It needs an older Node, so it lies apart and is not on PATH.
EDITOR_TOOLS := code-server=4.114.0
EDITOR_TOOLS_DIR := $(CURDIR)/bin/tools/code-server

EXTENSION := cmd/plato.vscode
CLIENT := $(EXTENSION)/client
NODE_MODULES := $(patsubst %/package-lock.json,%/node_modules/go.mod,$(wildcard $(addsuffix /package-lock.json,conformance/interop/* $(EXTENSION) $(CLIENT))))
JS_LINT := conformance/interop/lint/node_modules
PLUGIN := cmd/plato.nvim

# The race detector needs cgo, and so a C compiler.
RACE = $(shell [ "$$($(GO) env CGO_ENABLED)" = 1 ] && command -v "$$($(GO) env CC)" >/dev/null && echo -race)
# Libraries that only compute, and are slow under the detector. Their atomics must stay calls, which it can see:
# they share generic code, such as sync.Map's, with the rest of the program.
UNWATCHED := modernc.org/... github.com/google/jsonschema-go/... github.com/go-json-experiment/json/jsontext github.com/go-json-experiment/json/internal/jsonwire \
	pgregory.net/rapid image/... golang.org/x/image/... compress/... regexp/... mvdan.cc/sh/v3/syntax github.com/aymanbagabas/go-udiff/...
RACE_FLAGS = $(if $(RACE),-race $(UNWATCHED:%=-gcflags='%=-race=false -d=ssa/intrinsics/off'))
# These tests drive the built programs from outside, where the detector could watch only the tests themselves.
DRIVERS := $(addprefix ./conformance/,faults crash undo interop/...) ./cmd/plato ./cmd/plato-tui

AT_ONCE ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2) + 2)))

# Q reaches the shell as a variable, so that no character in it is special.
override Q := $(value Q)
export Q
DEFAULT_QUESTION := What is this repository, and how does a run survive a crash? Read the code, and answer in a few sentences.
EXIT_NO_MODEL := 4

.PHONY: catalogue generate build install uninstall dist vscode client cross run test test-packages test-programs compat crash bench live interop lint lint-clients tools clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath $(STAMP) -o bin/ ./cmd/...

# A program is renamed into place, since a daemon may be running the old one.
install: build
	@set -e; bin="$(INSTALLED)/bin"; umask 022; mkdir -p "$$bin"; \
	for program in $(PROGRAMS); do \
		install -m 755 "bin/$$program" "$$bin/.$$program.new"; mv -f "$$bin/.$$program.new" "$$bin/$$program"; \
	done; \
	for pair in $(COMPLETIONS); do \
		file="$(INSTALLED)/share/$${pair#*:}"; mkdir -p "$${file%/*}"; bin/plato completion "$${pair%%:*}" >"$$file"; \
	done; \
	bin=$$(CDPATH= cd "$$bin" && pwd); echo "Installed $$(bin/plato --version) in $$bin"; \
	[ -n "$(DESTDIR)" ] || case ":$$PATH:" in *":$$bin:"* | *":$$bin/:"*) ;; \
		*) printf '%s\n' "That folder is not on your PATH. Add this to your shell's start-up file:" "    export PATH=\"$$bin:\$$PATH\"" ;; \
	esac

uninstall:
	@set -e; for program in $(PROGRAMS); do rm -f "$(INSTALLED)/bin/$$program"; done; \
	for pair in $(COMPLETIONS); do rm -f "$(INSTALLED)/share/$${pair#*:}"; done; \
	echo "Plato is no longer in $(INSTALLED). Your config and history stay; docs/install.md says where."

dist: build vscode
	$(GO) run -trimpath ./conformance/cmd/dist bin/plato "$(DIST)" $(PLATFORMS)

# The version is that of the programs. A fixed date makes the same sources give the same bytes.
vscode: $(EXTENSION)/node_modules/go.mod $(if $(VERSION),,build)
	set -e; version=$(or $(VERSION:v%=%),$$(bin/plato --version | cut -d' ' -f2)); mkdir -p "$(DIST)"; \
	vsix="$$(CDPATH= cd "$(DIST)" && pwd)/plato-$$version.vsix"; cd $(EXTENSION); npm run --silent build; \
	SOURCE_DATE_EPOCH=946684800 TZ=UTC node_modules/.bin/vsce package "$$version" --out "$$vsix" \
		--no-update-package-json --no-git-tag-version --no-dependencies --allow-missing-repository --no-rewrite-relative-links

client: $(CLIENT)/node_modules/go.mod
	mkdir -p "$(DIST)" && rm -rf $(CLIENT)/dist
	mv "$(CLIENT)/$$(cd $(CLIENT) && npm pack --silent)" "$(DIST)/plato-client.tgz"

# CATALOGUE_SOURCE may end in a version, to make an earlier table again.
CATALOGUE_SOURCE ?= @earendil-works/pi-ai
CATALOGUE := daemon/internal/model/catalogue
catalogue:
	rm -rf bin/catalogue && mkdir -p bin/catalogue
	cd bin/catalogue && tar -xzf "$$(npm pack --silent --ignore-scripts $(CATALOGUE_SOURCE))"
	$(GO) run ./$(CATALOGUE)/generate bin/catalogue/package >bin/catalogue/models.tsv
	mv bin/catalogue/models.tsv $(CATALOGUE)/ && rm -rf bin/catalogue

# The schema, the page's types and the manual's references.
generate:
	$(GO) test ./conformance ./cmd/internal/cli ./cmd/platod ./daemon/internal/config -run IsCurrent -update

cross:
	@set -e; for platform in $(CROSS_PLATFORMS); do \
		echo "build and vet $$platform"; export CGO_ENABLED=0 GOOS="$${platform%/*}" GOARCH="$${platform#*/}"; \
		$(GO) build -trimpath ./...; $(GO) vet -trimpath -tags interop,live ./...; \
	done

run: build
	@bin/plato run --workspace . -- "$${Q:-$(DEFAULT_QUESTION)}"; status=$$?; \
	if [ $$status = $(EXIT_NO_MODEL) ] && [ -z "$$Q" ]; then $(GO) run ./conformance/cmd/demo bin/plato; else exit $$status; fi

# Tests wait much for the disk and for programs, so more run at once than there are cores. Vetting is the linter's job.
GO_TEST = $(GO) test -vet=off -p $(AT_ONCE) -parallel $(AT_ONCE) -timeout 20m

test:
	@$(MAKE) --no-print-directory -k -j$(AT_ONCE) test-packages test-programs

# The detector would hold each process for a second at its exit. The longest package starts first.
test-packages:
	GOGC=400 GORACE="atexit_sleep_ms=0 $$GORACE" $(GO_TEST) $(RACE_FLAGS) ./daemon $$($(GO) list ./... | grep -vxF "$$($(GO) list $(DRIVERS))")

# Any change to the source voids these results, and Go is slow to note all the files that they touch.
test-programs:
	CGO_ENABLED=0 $(GO_TEST) -count=1 $(DRIVERS)

compat: $(APIDIFF) $(BUILT_RELEASES)
	$(GO) test -count=1 ./conformance/compat -apidiff "$(CURDIR)/$(APIDIFF)" $(BUILT_RELEASES:%=-release "$(CURDIR)/%")

# The clients lie apart from their daemon, so that they start whichever is on PATH. api/ describes each exported package.
bin/releases/%: $(APIDIFF)
	@git cat-file -e "$*^{commit}" || { \
		echo "The released commit $* is not in this clone. Use a full clone, or run: git fetch --unshallow" >&2; exit 1; }
	rm -rf $@ $@.new && mkdir -p $@.new/source
	git archive $* | tar -x -C $@.new/source
	set -e; cd $@.new/source; export CGO_ENABLED=0 GOFLAGS="$$($(GO) env GOFLAGS) -trimpath -buildvcs=false"; \
	$(GO) build -o ../clients/ ./cmd/plato ./cmd/plato-tui; $(GO) build -o ../daemon/ ./cmd/platod; \
	for package in $$($(GO) list -f '{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}' ./... | grep -Ev '/internal(/|$$)'); do \
		mkdir -p "../api/$${package%/*}"; "$(CURDIR)/$(APIDIFF)" -w "../api/$$package.api" "$$package"; \
	done
	rm -rf $@.new/source && mv $@.new $@

crash:
	$(GO) test -count=1 -v -timeout 60m -run Crash ./conformance/crash -kills 1000

# BENCH holds the harness's flags, such as "-peers DIR" or "-only step".
bench:
	$(GO) run ./conformance/bench $(BENCH)

live:
	$(GO) test -tags live -count=1 -v -timeout 20m ./conformance/live

# The tests build the binaries themselves, so Go's cache of results cannot tell when those have changed.
interop: $(filter-out $(JS_LINT)/%,$(NODE_MODULES))
	$(GO) test -tags interop -count=1 -timeout 30m ./conformance/interop/...
	$(GO) test -tags interop -count=1 ./daemon/internal/safety/sandbox -run RealTools

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...

lint-clients: $(JS_LINT)/go.mod $(CLIENT)/node_modules/go.mod $(EXTENSION)/node_modules/go.mod
	$(JS_LINT)/.bin/biome lint --error-on-warnings
	$(JS_LINT)/.bin/tsc --project cmd/internal/web/page
	$(JS_LINT)/.bin/tsc --project $(CLIENT) --noEmit
	$(JS_LINT)/.bin/tsc --project $(EXTENSION)
	git ls-files -z --cached --others --exclude-standard '*.lua' | xargs -0 selene --config $(PLUGIN)/selene.toml
	VIMRUNTIME="$$(nvim --clean --headless -c 'lua io.write(vim.env.VIMRUNTIME)' -c quit)" \
		lua-language-server --check $(PLUGIN) --checklevel Hint --logpath bin/tools/luals/log --metapath bin/tools/luals/meta

tools:
	micromamba create --yes --quiet --prefix "$(CLIENT_TOOLS_DIR)" --override-channels --channel conda-forge $(CLIENT_TOOLS)
	micromamba create --yes --quiet --prefix "$(EDITOR_TOOLS_DIR)" --override-channels --channel conda-forge $(EDITOR_TOOLS)

# Some npm packages ship Go files. An empty go.mod keeps them out of ./..., and dates the install.
%/node_modules/go.mod: %/package-lock.json
	cd $* && npm ci --ignore-scripts
	touch $@

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/bin/tools" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/tools/golangci-lint $@

$(APIDIFF):
	GOBIN="$(CURDIR)/bin/tools" $(GO) install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)
	mv bin/tools/apidiff $@

clean:
	rm -rf bin dist $(EXTENSION)/out $(CLIENT)/dist
