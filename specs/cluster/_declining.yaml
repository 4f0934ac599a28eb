# A configuration of `scripted`.
profile: {roles: [batch]}
decline_for: 1m
