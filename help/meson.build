gnome.yelp(meson.project_name(), sources: ['index.page', 'hot-code.page', 'schedule.page', 'counters.page'])
