- mutant: "capacity: a launch of etl-* takes another agent"
  reason: The example of the manual is about shares, and any of its ten equal agents will do.
