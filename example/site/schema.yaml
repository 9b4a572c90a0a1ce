name: people
id: id
fields:
  name: {type: name, weight: 3}
  company: {type: text}
  skills: {type: keyword, many: true}
  private: {type: bool, hidden: true}
visibility: private = false OR _friend = true OR id = $viewer
