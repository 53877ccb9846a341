"""Eligibility, referrals and dismissals, and audit plans from draft to closed case."""
