database: {}
