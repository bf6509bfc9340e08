pages = [
  'index.page',
  'compare.page',
  'counters.page',
  'damage.page',
  'hot-code.page',
  'permission.page',
  'record.page',
  'symbols.page',
  'timeline.page',
  'waits.page',
]
gnome.yelp(meson.project_name(), sources: pages)

# For F1 in a program that has not been installed.
foreach page : pages
  import('fs').copyfile('C' / page, page)
endforeach
