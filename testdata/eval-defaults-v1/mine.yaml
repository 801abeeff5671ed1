defaults: 1
