# Most of these specs end on an offer that they only look at.
extends: _strict.yaml
allow: [offer-hoarding]
