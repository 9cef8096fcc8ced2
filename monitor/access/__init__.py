"""Who may do what: accounts, tokens, logins and single sign-on."""
