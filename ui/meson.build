resources = gnome.compile_resources('emb-resources', 'emberline.gresource.xml', source_dir: ['.', '../data'])
