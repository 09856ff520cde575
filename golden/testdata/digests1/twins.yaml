# Documents that only their content tells apart.
level: 1
---
level: 2
---
level: 2
