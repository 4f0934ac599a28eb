extends: _strict.yaml
scheduler: {scripted: {profile: {takes_offers: false}}}
