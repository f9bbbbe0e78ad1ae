repo:
  namespace: ostraka
  api: v2.0
