-- A row for each audited year. Adapt the column names to your own schema.
-- A plan is one audit of a taxpayer, and has a case for each year. Open ones have no closing date.
SELECT
    t.fiscal_no AS tin,
    c.tax_year AS fiscal_year,
    p.audit_plan_no AS case_no,
    p.start_date AS opened_on,
    c.closed_date AS closed_on,
    c.tax_declared AS tax_before,
    c.tax_assessed AS tax_after,
    'yearly' AS amount_is
FROM audit_case c
JOIN audit_plan p ON p.audit_plan_no = c.audit_plan_no
JOIN tax_account a ON a.tax_account_no = c.tax_account_no
JOIN taxpayer t ON t.taxpayer_no = a.taxpayer_no
WHERE a.tax_type = 'CIT'
    AND p.start_date IS NOT NULL
