targets:
  prod: {flux: clusters/prod}
golden: {store: none}
