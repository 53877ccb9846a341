CREATE TABLE taxpayer (taxpayer_no int, fiscal_no text, registered_name text, taxpayer_size text, tax_centre text);
CREATE TABLE enterprise (enterprise_no int, taxpayer_no int, activity_no int, is_main char(1));
CREATE TABLE tax_account (tax_account_no int, taxpayer_no int, tax_type text);
CREATE TABLE document (
    tax_account_no int, document_type text, tax_year int, version_no int, received_date timestamp,
    total_assets numeric, total_liabilities numeric, equity numeric, turnover numeric(17, 3),
    cost_of_sales numeric, net_profit numeric
);
CREATE TABLE audit_plan (audit_plan_no int, start_date date);
CREATE TABLE audit_case (
    audit_plan_no int, tax_account_no int, tax_year int, closed_date date,
    tax_declared numeric, tax_assessed numeric
);
INSERT INTO taxpayer VALUES (1, '0041', 'شركة الأرز', 'GE', 'North'), (2, '0042', 'Mill 100%', 'PME', 'South');
INSERT INTO enterprise VALUES (1, 1, 4711, 'N'), (2, 1, 111, 'Y'), (3, 1, 6810, 'N');
INSERT INTO tax_account VALUES (10, 1, 'CIT'), (11, 1, 'VAT'), (20, 2, 'CIT');
INSERT INTO document (tax_account_no, document_type, tax_year, version_no, received_date, turnover) VALUES
    (10, 'RETURN', 2020, 2, '2021-06-01 09:30', 99999999999999.99),
    (10, 'RETURN', 2020, 1, '2021-04-03 10:00', 1.234),
    (10, 'REASSESSMENT', 2020, 3, '2022-09-01', 7),
    (10, 'RETURN', 2021, 1, '2022-04-01', 500),
    (11, 'RETURN', 2020, 1, '2021-01-20', 8),
    (20, 'RETURN', 2021, 1, '2022-03-01', 0);
INSERT INTO audit_plan VALUES (1, '2022-06-01'), (2, '2023-01-10'), (3, NULL);
INSERT INTO audit_case VALUES
    (1, 10, 2020, '2022-09-01', 10, 60), (1, 10, 2021, '2022-09-01', 20, 70),
    (2, 20, 2021, NULL, 5, NULL), (3, 20, 2020, NULL, 5, NULL);
