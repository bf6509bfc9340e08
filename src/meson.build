core_dependencies = [
  dependency('gio-unix-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('libtraceevent', version: '>= 1.7', include_type: 'system'),
  dependency('libelf'),
  dependency('libzstd'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  cc.find_library('m'),
]

core_library = static_library(
  'emberline-core',
  files(
    'base/emb-codec.c',
    'base/emb-column.c',
    'base/emb-error.c',
    'base/emb-file.c',
    'base/emb-map.c',
    'base/emb-pool.c',
    'base/emb-reader.c',
    'base/emb-store.c',
    'base/emb-text.c',
    'model/emb-builder.c',
    'model/emb-cpu-tracker.c',
    'model/emb-format.c',
    'model/emb-model.c',
    'symbols/emb-elf.c',
    'symbols/emb-image.c',
    'symbols/emb-kernel.c',
    'symbols/emb-space.c',
    'symbols/emb-symbolizer.c',
    'symbols/emb-symtab.c',
    'ftrace/emb-trace-clock.c',
    'ftrace/emb-trace-container.c',
    'ftrace/emb-trace-format.c',
    'ftrace/emb-trace-meta.c',
    'ftrace/emb-trace-page.c',
    'ftrace/emb-trace-reader.c',
    'ftrace/emb-trace-salvage.c',
    'ftrace/emb-trace-sched.c',
    'ftrace/emb-trace-stream.c',
    'perf/emb-perf-attr.c',
    'perf/emb-perf-chains.c',
    'perf/emb-perf-decode.c',
    'perf/emb-perf-events.c',
    'perf/emb-perf-features.c',
    'perf/emb-perf-framing.c',
    'perf/emb-perf-machine.c',
    'perf/emb-perf-queue.c',
    'perf/emb-perf-reader.c',
    'perf/emb-perf-replay.c',
    'perf/emb-perf-sample.c',
    'perf/emb-perf-stat.c',
    'session/emb-session.c',
    'session/emb-source.c',
    'analysis/emb-answer.c',
    'analysis/emb-call-tree.c',
    'analysis/emb-costs.c',
    'analysis/emb-counter-table.c',
    'analysis/emb-describe.c',
    'analysis/emb-notes.c',
    'analysis/emb-selection.c',
    'analysis/emb-tally.c',
    'analysis/emb-tracks.c',
    'export/emb-folded.c',
    'export/emb-table.c',
  ),
  dependencies: core_dependencies,
)
core = declare_dependency(link_with: core_library, include_directories: '.', dependencies: core_dependencies)

cli = executable(
  'emberline-cli',
  files(
    'cli/emb-cli-load.c',
    'cli/emb-cli-options.c',
    'cli/emb-command-events.c',
    'cli/emb-command-folded.c',
    'cli/emb-command-info.c',
    'cli/emb-command-report.c',
    'cli/emb-command-stat.c',
    'cli/main.c',
  ),
  dependencies: core,
  install: true,
)

app_dependencies = [
  core,
  dependency('gtk4', version: '>= 4.8', include_type: 'system'),
  dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
]

render_sources = files(
    'render/emb-flame-painter.c',
    'render/emb-pen.c',
    'render/emb-timeline-painter.c',
    'render/emb-track-painter.c',
)
app_sources = files(
    'app/emb-application.c',
    'app/emb-canvas.c',
    'app/emb-chips.c',
    'app/emb-counter-list.c',
    'app/emb-counter-view.c',
    'app/emb-document.c',
    'app/emb-examples.c',
    'app/emb-flame-graph.c',
    'app/emb-flame-view.c',
    'app/emb-header-tools.c',
    'app/emb-inspector.c',
    'app/emb-recording-page.c',
    'app/emb-timeline-view.c',
    'app/emb-welcome-page.c',
    'app/emb-widgets.c',
    'app/emb-window.c',
)
app_library = static_library('emberline-app', render_sources, app_sources, resources, dependencies: app_dependencies)

# Linked whole, because nothing refers to the resources by name.
app = declare_dependency(link_whole: app_library, dependencies: app_dependencies)

executable('emberline', 'app/main.c', dependencies: app, install: true)
