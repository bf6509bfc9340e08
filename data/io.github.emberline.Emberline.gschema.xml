<?xml version="1.0" encoding="UTF-8"?>
<schemalist>
  <schema id="io.github.emberline.Emberline" path="/io/github/emberline/Emberline/">
    <key name="window-size" type="(ii)">
      <default>(1280, 800)</default>
      <summary>Width and height of a new window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether a new window is maximized</summary>
    </key>
    <key name="show-inspector" type="b">
      <default>true</default>
      <summary>Whether a new window shows the inspector</summary>
    </key>
    <key name="last-command" type="(ss)">
      <default>('', '')</default>
      <summary>The command that was last recorded, and its working folder</summary>
    </key>
    <key name="symbol-folders" type="aay">
      <default>[]</default>
      <summary>Folders with binaries and debug files</summary>
      <description>Absolute paths. A file in them is used only if it has the recorded build ID.</description>
    </key>
    <key name="source-mappings" type="a(ayay)">
      <default>[]</default>
      <summary>Where source files have moved</summary>
      <description>Pairs of the folder in which files were compiled and the folder in which they are now. Later pairs are tried first.</description>
    </key>
    <key name="debuginfod-servers" type="as">
      <default>[]</default>
      <summary>Addresses of debuginfod servers</summary>
      <description>If there are none, those in the variable DEBUGINFOD_URLS are used.</description>
    </key>
    <key name="debuginfod-automatic" type="b">
      <default>false</default>
      <summary>Whether to download missing symbols and sources without asking</summary>
    </key>
  </schema>
</schemalist>
