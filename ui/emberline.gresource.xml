<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/emberline/Emberline">
    <file>compare-view.ui</file>
    <file>event-view.ui</file>
    <file>flame-view.ui</file>
    <file>functions-view.ui</file>
    <file>header-tools.ui</file>
    <file>preferences.ui</file>
    <file>record-bar.ui</file>
    <file>record-dialog.ui</file>
    <file>record.css</file>
    <file>recording-page.ui</file>
    <file>source-view.ui</file>
    <file>source.css</file>
    <file>style.css</file>
    <file>style-hc.css</file>
    <file>table.css</file>
    <file>tabs.ui</file>
    <file>timeline-pane.ui</file>
    <file>timeline.css</file>
    <file>waits.css</file>
    <file>welcome-page.ui</file>
    <file>window.ui</file>
    <file alias="gtk/help-overlay.ui">help-overlay.ui</file>
    <file alias="icons/scalable/apps/io.github.emberline.Emberline.svg">icons/io.github.emberline.Emberline.svg</file>
    <file alias="icons/scalable/actions/emberline-chart-symbolic.svg">icons/emberline-chart-symbolic.svg</file>
    <file alias="icons/scalable/actions/emberline-inspector-symbolic.svg">icons/emberline-inspector-symbolic.svg</file>
    <file compressed="true">examples/indexer.perf.data</file>
    <file compressed="true">examples/indexer-scheduler.trace.dat</file>
    <file compressed="true">examples/indexer-counters.perf.data</file>
    <file>examples/indexer-waits.txt.gz</file>
    <file compressed="true">examples/kallsyms</file>
    <file compressed="true" alias="examples/sysroot/tmp/indexer.c">examples/indexer.c</file>
    <file compressed="true">examples/sysroot/tmp/indexer</file>
  </gresource>
</gresources>
