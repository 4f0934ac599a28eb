scheduler: first_fit
