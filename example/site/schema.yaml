name: people
id: id
fields:
  name: {type: name, weight: 3}
  company: {type: keyword, searchable: true}
  city: {type: keyword, searchable: true}
  age: {type: int}
  skills: {type: keyword, many: true, searchable: true}
  private: {type: bool, hidden: true}
visibility: private = false OR _friend = true OR id = $viewer
