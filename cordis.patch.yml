- insert:
    - id: pa24
      name: dsh-24pa
