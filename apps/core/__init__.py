"""Users, roles, offices, policy, the event log, money and the table writer."""
