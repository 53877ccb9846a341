-- Every version of each corporate return. Adapt the column names to your own schema.
-- A taxpayer may have several enterprises: one is chosen, so that no return is listed twice.
SELECT
    t.fiscal_no AS tin,
    t.registered_name AS name,
    t.taxpayer_size AS segment,
    t.tax_centre AS office,
    e.activity_no AS activity_code,
    d.tax_year AS fiscal_year,
    d.version_no AS version,
    d.received_date AS filed_on,
    d.total_assets,
    d.total_liabilities,
    d.equity,
    d.turnover,
    d.cost_of_sales,
    d.net_profit
FROM document d
JOIN tax_account a ON a.tax_account_no = d.tax_account_no
JOIN taxpayer t ON t.taxpayer_no = a.taxpayer_no
LEFT JOIN (
    SELECT
        taxpayer_no,
        activity_no,
        ROW_NUMBER() OVER (PARTITION BY taxpayer_no ORDER BY is_main DESC, enterprise_no) AS place
    FROM enterprise
) e ON e.taxpayer_no = t.taxpayer_no AND e.place = 1
WHERE a.tax_type = 'CIT'
    -- An auditor's reassessment holds the audit's answer, and must not pass for a filing.
    AND d.document_type = 'RETURN'
